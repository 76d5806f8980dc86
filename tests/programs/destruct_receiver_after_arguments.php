<?php // A receiver that is borrowed from a property dies before the arguments do.
class Child { function m($a) {} function __destruct() { $GLOBALS['log'] .= 'c'; } }
class Killer { function __construct(public $owner) {} function __destruct() { $this->owner->child = null; $GLOBALS['log'] .= 'k'; } }
class Owner { public $child; }
function run($o) { for ($i = 0; $i < 2000; $i++) { $o->child = new Child; $o->child->m(new Killer($o)); } }
$log = ''; run(new Owner); echo substr($log, -8), "\n";
