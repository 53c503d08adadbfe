<?php

namespace MulliganCheck;

use PHPUnit\Framework\{AssertionFailedError, Test, TestCase, TestFailure, TestListener, TestSuite, Warning};
use PHPUnit\Util\Filter;

/** Listens to PHPUnit 8 and 9. */
final class Listener implements TestListener
{
    private $session;
    private $depth = 0;
    private $skipped = false;

    public function __construct(Session $session)
    {
        $this->session = $session;
    }

    public function startTestSuite(TestSuite $suite): void
    {
        $this->depth++;
        $this->session->running();
    }

    public function endTestSuite(TestSuite $suite): void
    {
        if (--$this->depth === 0) {
            $this->session->finished();
        }
    }

    public function startTest(Test $test): void
    {
        $this->skipped = false;
        if (!self::standsIn($test)) {
            $this->session->began($this->named($test));
        }
    }

    /** A failure that was recorded before this outweighs it. */
    public function endTest(Test $test, float $time): void
    {
        if (!self::standsIn($test)) {
            $this->session->record->result($this->named($test), $this->skipped ? 'skipped' : 'passed');
        }
    }

    public function addError(Test $test, \Throwable $error, float $time): void
    {
        $message = trim(TestFailure::exceptionToString($error));
        $this->session->record->failure($this->named($test), $message, Filter::getFilteredStacktrace($error), self::standsIn($test));
    }

    public function addFailure(Test $test, AssertionFailedError $error, float $time): void
    {
        $this->addError($test, $error, $time);
    }

    public function addSkippedTest(Test $test, \Throwable $error, float $time): void
    {
        $this->skipped = true;
    }

    public function addIncompleteTest(Test $test, \Throwable $error, float $time): void
    {
        $this->skipped = true;
    }

    public function addWarning(Test $test, Warning $warning, float $time): void
    {
    }

    public function addRiskyTest(Test $test, \Throwable $error, float $time): void
    {
    }

    /** For a data provider that crashed, PHPUnit makes up a test; for a hook after a class, it renames one. */
    private static function standsIn(Test $test): bool
    {
        $isMadeUp = preg_match('/^PHPUnit\\\\Framework\\\\\w+TestCase$/', get_class($test));
        return $isMadeUp || ($test instanceof TestCase && $test->getName(false) === 'tearDownAfterClass');
    }

    private function named(Test $test): array
    {
        $record = $this->session->record;
        if (!$test instanceof TestCase) { // a .phpt file
            $file = $record->path($test->getName());
            return ['id' => $file ?: $test->getName(), 'file' => $file];
        }
        $standsIn = self::standsIn($test);
        $said = $standsIn && method_exists($test, 'getMessage') ? $test->getMessage() : '';
        if (preg_match('/specified for (\S+)::(\w+)/', $said, $provided)) {
            return $record->test($provided[1], $provided[2]);
        }
        return $record->test(get_class($test), $test->getName(false), !$standsIn && $test->usesDataProvider() ? $test->dataName() : null);
    }
}
