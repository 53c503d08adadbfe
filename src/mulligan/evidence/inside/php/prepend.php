<?php
// PHP loads this before every script of a check, so it is written for old versions too and sets no variable.

namespace MulliganCheck;

/** The file that the user's own settings would have loaded in place of this one. */
function replaced_prepend()
{
    $found = '';
    $files = array_merge([php_ini_loaded_file()], explode(',', (string) php_ini_scanned_files()));
    foreach (array_filter(array_map('trim', $files)) as $file) {
        $settings = @parse_ini_file($file);
        if (isset($settings['auto_prepend_file']) && realpath($settings['auto_prepend_file']) !== __FILE__) {
            $found = $settings['auto_prepend_file'];
        }
    }
    return $found;
}

function is_phpunit($script)
{
    return preg_match('/^phpunit(-[\d.]+)?(\.phar)?$/', basename($script));
}

if (replaced_prepend()) {
    require_once replaced_prepend();
}
if (PHP_VERSION_ID >= 70300 && isset($_SERVER['argv'][0]) && is_phpunit($_SERVER['argv'][0])) {
    require __DIR__ . '/AheadOfComposer.php';
    require __DIR__ . '/Record.php';
    require __DIR__ . '/Session.php';
    Session::await();
}
