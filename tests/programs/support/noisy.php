<?php // An object that shows when it is freed, and can throw at that moment.

final class Noisy
{
    public function __construct(public string $name, public bool $throws = false) {}

    public function __destruct()
    {
        echo "free $this->name\n";
        if ($this->throws) throw new LogicException("freeing $this->name");
    }
}
