<?php

// A typed static property is without a value again in each request, until ??= gives it one.

final class Container
{
    private static Closure $make;
    private array $services = [];

    public function get(string $name): string
    {
        return $this->services[$name] ??= (self::$make ??= strtoupper(...))($name);
    }
}

$container = new Container();
for ($i = 0, $log = ''; $i < 500; $i++) {
    $log .= $container->get('service' . $i % 7);
}
echo md5($log), "\n";
