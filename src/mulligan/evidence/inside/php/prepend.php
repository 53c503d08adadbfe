<?php
// PHP loads this before every script of a check. It sets no global variable, as PHPUnit may compare them.

namespace MulliganCheck;

/** The file that the user's own settings would have loaded in place of this one. */
function replaced_prepend()
{
    $found = '';
    $files = array_merge([php_ini_loaded_file()], explode(',', (string) php_ini_scanned_files()));
    foreach (array_filter(array_map('trim', $files)) as $file) {
        $settings = basename($file) === 'mulligan.ini' ? [] : @parse_ini_file($file);
        $found = isset($settings['auto_prepend_file']) ? $settings['auto_prepend_file'] : $found;
    }
    return $found;
}

if (replaced_prepend()) {
    require replaced_prepend();
}
if (PHP_VERSION_ID >= 70300 && isset($_SERVER['argv'][0]) && basename($_SERVER['argv'][0]) === 'phpunit') {
    require __DIR__ . '/Record.php';
    require __DIR__ . '/Session.php';
    Session::await($_SERVER['argv'][0]);
}
