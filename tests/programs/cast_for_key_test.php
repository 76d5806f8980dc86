<?php

// An object that is cast only to look for a key, where the cast itself matters.

class Child
{
    public function __destruct()
    {
        $GLOBALS['log'] .= 'child ';
    }
}

class Owner
{
    public function __construct(public ?Child $child = new Child())
    {
    }

    public function __destruct()
    {
        $this->child = null;
        $GLOBALS['log'] .= 'owner ';
        $GLOBALS['key'] = 'child';
    }
}

for ($round = $found = 0; $round < 1000; $round++) {
    [$log, $key] = ['', 'none'];
    $found += (int) array_key_exists($key, (array) new Owner());
}
echo "$log$found\n";

function has(object $object, string $key): bool
{
    return array_key_exists($key, (array) $object);
}

$wrapped = new stdClass();
$wrapper = @new ArrayObject($wrapped);
$wrapper[] = 'under an int';
for ($round = $found = 0; $round < 1000; $round++) {
    $found += (int) has($wrapped, '0');
}
echo "$found\n";
