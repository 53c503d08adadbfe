<?php

namespace MulliganCheck;

/**
 * Keeps a class loader first in the queue, where Composer is about to put its own.
 *
 * Composer's next step is to ask a global which files it has loaded, so this object stands in for that global once.
 * Loading Composer early instead would run the project's files before PHPUnit has announced itself to them.
 */
final class AheadOfComposer implements \ArrayAccess
{
    private const LOADED_FILES = '__composer_autoload_files';

    private static $waiting;
    private $loader;

    public static function register(callable $loader): void
    {
        spl_autoload_register($loader, true, true);
        if (!isset($GLOBALS[self::LOADED_FILES])) {
            $GLOBALS[self::LOADED_FILES] = self::$waiting = new self();
            self::$waiting->loader = $loader;
        }
    }

    public static function withdraw(): void
    {
        if (($GLOBALS[self::LOADED_FILES] ?? null) instanceof self) {
            unset($GLOBALS[self::LOADED_FILES]);
        }
    }

    public function offsetExists($file): bool
    {
        self::withdraw();
        spl_autoload_unregister($this->loader);
        spl_autoload_register($this->loader, true, true);
        return false;
    }

    public function offsetGet($file): bool
    {
        return $this->offsetExists($file);
    }

    public function offsetSet($file, $isLoaded): void
    {
        $this->offsetExists($file);
        $GLOBALS[self::LOADED_FILES][$file] = $isLoaded;
    }

    public function offsetUnset($file): void
    {
    }
}
