<?php

namespace MulliganCheck;

use PHPUnit\Event\{Event, Test, TestRunner, TestSuite};

/** Listens to PHPUnit 10 and later. */
final class Tracer implements \PHPUnit\Event\Tracer\Tracer
{
    private const CLASS_HOOK_FAILED = '/\\\\(BeforeFirst|AfterLast)TestMethod(Errored|Failed)$/';

    private $session;

    public function __construct(Session $session)
    {
        $this->session = $session;
    }

    public function trace(Event $event): void
    {
        $record = $this->session->record;
        if ($event instanceof TestRunner\ExecutionStarted) {
            $this->session->running();
        } elseif ($event instanceof TestRunner\ExecutionFinished) {
            $this->session->finished();
        } elseif ($event instanceof Test\PreparationStarted) {
            $this->session->began($this->named($event->test()));
        } elseif ($event instanceof Test\Passed) {
            $record->result($this->named($event->test()), 'passed');
        } elseif ($event instanceof Test\Skipped || $event instanceof Test\MarkedIncomplete) {
            $record->result($this->named($event->test()), 'skipped');
        } elseif ($event instanceof TestSuite\Skipped) {
            foreach ($event->testSuite()->tests() as $test) {
                $record->result($this->named($test), 'skipped');
            }
        } elseif ($event instanceof Test\Failed || $event instanceof Test\Errored) {
            $this->failed($this->named($event->test()), $event, false);
        } elseif ($event instanceof Test\PhpunitErrorTriggered) { // its data provider crashed
            $record->failure($this->named($event->test()), $event->message(), $event->message(), true);
        } elseif (preg_match(self::CLASS_HOOK_FAILED, get_class($event))) {
            $this->failed($record->test($event->testClassName(), $event->calledMethod()->methodName()), $event, true);
        }
    }

    private function failed(array $test, Event $event, bool $standsIn): void
    {
        $error = $event->throwable();
        $this->session->record->failure($test, trim($error->description()), $error->stackTrace(), $standsIn);
    }

    private function named($test): array
    {
        $record = $this->session->record;
        if (!$test->isTestMethod()) { // a .phpt file
            $file = $record->path($test->file());
            return ['id' => $file ?: $test->file(), 'file' => $file];
        }
        $data = $test->testData();
        $dataSet = $data->hasDataFromDataProvider() ? $data->dataFromDataProvider()->dataSetName() : null;
        return $record->test($test->className(), $test->methodName(), $dataSet);
    }
}
