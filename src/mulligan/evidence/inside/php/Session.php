<?php

namespace MulliganCheck;

/**
 * One run of PHPUnit, from before it loads until PHP shuts down.
 *
 * No option adds a listener in every version, and those that come close replace a setting of the user's. So this
 * watches which classes are asked for, and attaches when PHPUnit first needs the one that runs the tests.
 * A PHAR loads all its classes unasked, and so is not heard.
 */
final class Session
{
    private const RUNS_NO_TESTS = '/^(-h$|--(help|version|atleast-version|check-|list-|generate-conf|migrate-|warm-))/';
    private const OLD_RUNNER = 'PHPUnit\TextUI\TestRunner';
    private const KEPT_OUTPUT = 4000;

    /** @var Record */
    public $record;
    private $phase = 'unattached'; // then loading, running and finished
    private $listens = false;
    private $filtered = false;
    private $hasTests = false;
    private $printed = '';
    private $bufferLevel = 0;
    private $loadedBefore = [];

    public static function await(): void
    {
        if (preg_grep(self::RUNS_NO_TESTS, $_SERVER['argv']) || !getenv('MULLIGAN_CHECK_REPORTS')) {
            return;
        }
        $session = new self();
        AheadOfComposer::register([$session, 'notice']);
        register_shutdown_function(\Closure::fromCallable([$session, 'end']));
    }

    public function notice(string $class): void
    {
        $isFrom10 = $class === 'PHPUnit\TextUI\Application';
        if ($this->phase === 'unattached' && ($isFrom10 || $class === 'PHPUnit\TextUI\Command')) {
            $this->begin($isFrom10);
        } elseif ($this->phase === 'loading' && $class === self::OLD_RUNNER) {
            $this->listenBefore10();
        }
    }

    public function running(): void
    {
        if ($this->phase === 'loading' && ob_get_level() === $this->bufferLevel) {
            ob_end_flush();
        }
        $this->phase = 'running';
    }

    public function began(array $test): void
    {
        $this->hasTests = true;
        $this->record->add('began', ['id' => $test['id']]);
    }

    public function finished(): void
    {
        $this->phase = 'finished';
    }

    private function begin(bool $isFrom10): void
    {
        AheadOfComposer::withdraw();
        $canListen = $isFrom10 ? method_exists('PHPUnit\Event\Facade', 'instance') : !class_exists(self::OLD_RUNNER, false);
        if (!$canListen || !($this->record = Record::claim())) {
            return;
        }
        $this->phase = 'loading';
        $this->loadedBefore = get_included_files();
        if ($isFrom10) {
            require __DIR__ . '/Tracer.php';
            \PHPUnit\Event\Facade::instance()->registerTracer(new Tracer($this));
            $this->listens = true;
        }
        $this->select();
        // PHPUnit tells no listener why a file did not load; it only prints that.
        ob_start(function (string $text): string {
            $this->printed = substr($this->printed . $text, -self::KEPT_OUTPUT);
            return $text;
        }, 1);
        $this->bufferLevel = ob_get_level();
    }

    private function listenBefore10(): void
    {
        foreach (debug_backtrace() as $frame) {
            $command = $frame['object'] ?? null;
            if ($command instanceof \PHPUnit\TextUI\Command) {
                require __DIR__ . '/Listener.php';
                $listener = new Listener($this);
                (function () use ($listener) { $this->arguments['listeners'][] = $listener; })->call($command);
                $this->listens = true;
                return;
            }
        }
    }

    /** PHPUnit takes one filter, so the user's own leaves the run as it is. */
    private function select(): void
    {
        $canary = getenv('MULLIGAN_CHECK_ONLY');
        $filter = $canary ?: getenv('MULLIGAN_CHECK_PHPUNIT_FILTER');
        if ($filter && !preg_grep('/^--filter/', $_SERVER['argv'])) {
            array_splice($_SERVER['argv'], 1, 0, ["--filter=$filter"]);
            $this->filtered = true;
        }
    }

    private function end(): void
    {
        $this->record = $this->record ?: Record::claim();
        if (!$this->record || $this->phase === 'running') {
            return;
        }
        $ranUnheard = !$this->listens && ($this->phase === 'unattached' || class_exists(self::OLD_RUNNER, false));
        // Before version 10, a suite with no tests is never announced.
        $isFinished = $this->phase === 'finished' || class_exists('PHPUnit\Framework\TestResult', false);
        if ($ranUnheard) {
            $this->record->add('end');
        } elseif (!$isFinished) {
            $this->explainLoading();
        } else {
            $this->record->add('attached');
            $this->record->add('end');
            if ($this->filtered && !$this->hasTests) {
                register_shutdown_function(function () { exit(0); }); // an empty selection is no error
            }
        }
    }

    private function explainLoading(): void
    {
        $loaded = array_filter(array_map([$this->record, 'path'], array_diff(get_included_files(), $this->loadedBefore)));
        if (!$loaded) { // it refused its command line
            $this->record->add('end', ['idle' => true]);
            return;
        }
        $tests = preg_grep('/Test\.php$/', $loaded) ?: $loaded;
        $error = error_get_last();
        $isFatal = $error && $error['type'] & (E_ERROR | E_PARSE | E_COMPILE_ERROR);
        $said = $isFatal ? "$error[message]\nLocation: $error[file]:$error[line]" : $this->printed;
        $message = trim(preg_replace('/^(PHPUnit \d.*|An error occurred inside PHPUnit\.|#\d+ .*|Stack trace:)$/m', '', $said));
        $trace = preg_match('/^Location: (.+)$/m', $said, $place) ? $place[1] : '';
        $file = end($tests);
        $this->record->failure(['id' => $file, 'file' => $file], $message ?: 'PHP ended while this file was loading', $trace, true);
        $this->record->add('end');
    }
}
