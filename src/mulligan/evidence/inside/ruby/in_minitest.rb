# frozen_string_literal: true

require_relative "loading"
require_relative "record"

module MulliganCheck
  # Listens on Minitest's composite reporter, so that plugins which replace the reporters within it change nothing.
  class InMinitest
    SPEC_NUMBER = /\Atest_\d{4,}_/.freeze # it moves whenever a test is added above

    class << self
      attr_writer :current

      def current
        @current ||= (record = Record.start("minitest")) && new(record)
      end

      def listening_to(reporter)
        @current if @current && reporter.equal?(@current.reporter)
      end
    end

    attr_accessor :reporter

    def initialize(record)
      @record = record
      @ids = {}
      @has_run = false
      @was_cut = false
    end

    def run(&block)
      return yield if @has_run # by a test

      @has_run = true
      classes = ::Minitest::Runnable.runnables.reject { |runnable| runnable.public_instance_methods.grep(/^test_/).empty? }
      name_tests(classes)
      @selected = Selection.narrow? && Selection.among(@ids.values)
      classes.each { |runnable| narrow(runnable) } if @selected
      status = @record.alone(&block)
      @record.add("end", idle: classes.empty? && !@was_cut) # other runners load Minitest for its assertions
      InMinitest.current = nil
      status
    end

    # Called as the process ends, before Minitest would run its tests, with the error that ends it.
    def loaded(error)
      @was_cut = Loading.report(@record, error) if error && !@has_run
    end

    def attached
      @record.add("attached")
    end

    def started(runnable, method)
      @record.add("began", id: id_of(key_of(runnable, method)))
    end

    def finished(result)
      file = Project.path(result.source_location.first)
      id = id_of([file, result.klass.to_s, result.name.to_s])
      return @record.result(id, result.skipped? ? "skipped" : "passed", file) if result.skipped? || result.passed?

      error = result.failure.error
      @record.failure(id, file, Project.describe(error), error.backtrace)
    end

    def idle
      @record.add("end", idle: true)
    end

    def selected?(runnable, method)
      id = @ids[key_of(runnable, method)]
      id.nil? || @selected.key?(id)
    end

    private

    def name_tests(classes)
      keys = classes.flat_map do |runnable|
        runnable.public_instance_methods.grep(/^test_/).sort.map { |method| key_of(runnable, method) }
      end.uniq
      @ids = keys.zip(Project.numbered(keys.map { |key| id_of(key) })).to_h
    end

    def narrow(runnable)
      listener = self
      runnable.singleton_class.prepend(Module.new do
        define_method(:runnable_methods) { super().select { |method| listener.selected?(self, method) } }
      end)
    end

    def key_of(runnable, method)
      place = runnable.instance_method(method).source_location if runnable.method_defined?(method)
      [Project.path(place&.first), runnable.name.to_s, method.to_s]
    end

    def id_of(key)
      file, owner, method = key.map { |part| Project.text(part) }
      @ids[key] || [file, owner, method.sub(SPEC_NUMBER, "")].reject(&:empty?).join("::")
    end

    module Main
      def autorun
        listener = InMinitest.current
        super.tap { at_exit { listener&.loaded($!) } } # the last to be registered is the first to run
      end

      def run(*)
        ::Minitest::CompositeReporter.prepend(Reporter)
        listener = InMinitest.current
        listener ? listener.run { super } : super
      end

      def init_plugins(*)
        listener = InMinitest.current
        listener.reporter ||= reporter if listener
        super
      end

      def process_args(*)
        super
      rescue SystemExit
        InMinitest.current&.idle # it was asked for its help
        raise
      end
    end

    module Reporter
      def start
        InMinitest.listening_to(self)&.attached
        super
      end

      def prerecord(runnable, method)
        InMinitest.listening_to(self)&.started(runnable, method) if runnable.is_a?(Class)
        super
      end

      def record(result)
        InMinitest.listening_to(self)&.finished(result)
        super
      end
    end
  end
end

# Before 5.11, a result did not know its file.
has_results = (Minitest::VERSION.split(".").map(&:to_i) <=> [5, 11]) >= 0
Minitest.singleton_class.prepend(MulliganCheck::InMinitest::Main) if has_results
