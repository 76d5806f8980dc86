<?php

declare(strict_types=1);

namespace Tracejit\Generator\Runner;

enum Failure: string
{
    /** The fault of the generator or of the engine, not of the JIT. */
    case Invalid = 'the interpreter does not run the program cleanly';
    /** A bug in PHP itself, which does not fail a campaign. */
    case EngineCrash = 'the interpreter crashes';
    case Timeout = 'time-out';
    case Sanitizer = 'sanitizer report';
    case Crash = 'crash';
    case InternalError = 'internal error in the compiler';
    case Status = 'different exit status';
    case Output = 'different output';
    case Survivors = 'objects survive a collection';
    case EarlyDeath = 'objects die that the interpreter keeps';
    case Leak = 'leak';
    case Growth = 'memory grows';
    case NoStatistics = 'the module wrote no statistics';
}
