<?php

namespace MulliganCheck;

/** The report of one run of PHPUnit: a JSON event a line, each on disk at once. */
final class Record
{
    private const REPORTS = 'MULLIGAN_CHECK_REPORTS';
    private const LONGEST_MESSAGE = 8000;
    private const MOST_FRAMES = 12;

    private $file;
    private $pid;
    private $root;

    /** Null if PHPUnit was started by another runner's tests: the outer one holds the variable. */
    public static function claim(): ?self
    {
        $folder = (string) getenv(self::REPORTS);
        if (!is_dir($folder)) {
            return null;
        }
        putenv(self::REPORTS);
        unset($_SERVER[self::REPORTS], $_ENV[self::REPORTS]);
        $record = new self();
        $record->pid = getmypid();
        $record->root = rtrim(getenv('MULLIGAN_CHECK_ROOT'), '/') . '/';
        $record->file = fopen(sprintf('%s/%.0f000-%d.jsonl', $folder, microtime(true) * 1e6, $record->pid), 'ab');
        $record->add('start', ['runner' => 'phpunit', 'needs_handshake' => true]);
        return $record;
    }

    public function add(string $event, array $fields = []): void
    {
        if (getmypid() === $this->pid) { // not in a child that a test forked
            fwrite($this->file, json_encode(['event' => $event] + $fields, JSON_INVALID_UTF8_SUBSTITUTE) . "\n");
        }
    }

    /** A test's id and file. A test of a data provider is named after its data set. */
    public function test(string $class, string $method, $dataSet = null): array
    {
        $file = class_exists($class, false) ? $this->path((string) (new \ReflectionClass($class))->getFileName()) : '';
        $owner = $file ? $file . '::' . substr(strrchr("\\$class", '\\'), 1) : $class;
        return ['id' => "$owner::$method" . ($dataSet === null ? '' : "[$dataSet]"), 'file' => $file];
    }

    public function result(array $test, string $outcome): void
    {
        $this->add('result', $test + ['outcome' => $outcome]);
    }

    /** `$trace` has a `path:line` on each line, innermost first, as PHPUnit prints it. */
    public function failure(array $test, string $message, string $trace, bool $standsIn = false): void
    {
        preg_match_all('/^(.+):(\d+)$/m', $trace, $places, PREG_SET_ORDER);
        $frames = [];
        $innermost = [];
        foreach ($places as [, $file, $line]) {
            if (($path = $this->path($file)) && count($frames) < self::MOST_FRAMES) {
                $innermost = $innermost ?: ['path' => $path, 'line' => (int) $line];
                array_unshift($frames, "$path:$line in " . self::functionAt($file, (int) $line));
            }
        }
        $fields = ['message' => substr($message, 0, self::LONGEST_MESSAGE), 'frames' => $frames];
        $this->result($test + $fields + $innermost + ['unloadable' => $standsIn], 'failed');
    }

    /** From the project's root; empty for a file that is not the project's own. */
    public function path(string $file): string
    {
        $path = strpos($file, $this->root) === 0 ? substr($file, strlen($this->root)) : '';
        return strpos("/$path", '/vendor/') === false ? $path : '';
    }

    /** PHPUnit's traces name no functions, so this is the last one declared above the line. */
    private static function functionAt(string $file, int $line): string
    {
        $above = implode('', array_slice(is_file($file) ? file($file) : [], 0, $line));
        return preg_match_all('/\bfunction\s+&?(\w+)/', $above, $names) ? end($names[1]) : '{main}';
    }
}
