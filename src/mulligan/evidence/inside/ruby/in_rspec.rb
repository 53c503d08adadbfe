# frozen_string_literal: true

require_relative "record"

module MulliganCheck
  # Listens on RSpec's own reporter. Adding a formatter would replace the default one, and fix the output stream early.
  class InRSpec
    class << self
      attr_accessor :current
    end

    def initialize(record)
      @record = record
      @ids = {}.compare_by_identity
      @running = nil
    end

    # Ids are given in the order of definition, before any filter or shuffle.
    def plan(groups)
      groups = groups.flat_map(&:descendants)
      examples = groups.flat_map(&:examples)
      examples.zip(Project.numbered(examples.map { |example| name_of(example) })) { |example, id| @ids[example] = id }
      return unless Selection.narrow?

      selected = Selection.among(@ids.values)
      groups.each { |group| group.filtered_examples.select! { |example| selected.key?(@ids[example]) } }
    end

    def attached
      @record.add("attached")
    end

    def started(example)
      return if @running # it runs examples of its own

      @running = example
      @record.add("began", id: id_of(example))
    end

    def finished(example)
      return unless example.equal?(@running)

      @running = nil
      result = example.execution_result
      return failed(example, result.exception) if result.status == :failed

      has_run = result.status == :passed && !::RSpec.configuration.dry_run?
      @record.result(id_of(example), has_run ? "passed" : "skipped", file_of(example))
    end

    # A file that did not load, or a hook of the suite or after a group.
    def crashed(error, context)
      return if @running

      loading = context[/while loading (.+?)\.(?: |$)/, 1]
      file = loading ? Project.path(loading) : ""
      id = file.empty? ? loading || context[/`.+` hook/] || context.strip : file
      @record.failure(id, file, Project.describe(error), error.backtrace, unloadable: true)
    end

    private

    def failed(example, error)
      errors = error.respond_to?(:all_exceptions) ? error.all_exceptions : [error]
      message = errors.map { |one| Project.describe(one) }.join("\n")
      @record.failure(id_of(example), file_of(example), message, errors.first.backtrace)
    end

    def id_of(example)
      @ids[example] ||= name_of(example)
    end

    # RSpec names an example without a title after its last matcher, which depends on how far it got.
    def name_of(example)
      title = example.metadata[:description_args].to_a.first.to_s
      titles = [*example.example_group.parent_groups.reverse.map(&:description), title.empty? ? "(untitled)" : title]
      "#{file_of(example)}::#{titles.map { |words| Project.text(words) }.join(" > ")}"
    end

    # For a shared example, the file that includes it.
    def file_of(example)
      Project.path(example.metadata[:rerun_file_path] || example.metadata[:file_path])
    end

    module Runner
      def run(*)
        record = Record.start("rspec") unless InRSpec.current
        return super unless record

        ::RSpec::Core::Reporter.prepend(Reporter)
        ::RSpec::Core::Configuration.prepend(Configuration)
        ::RSpec.configuration.backtrace_exclusion_patterns << Regexp.new(Regexp.escape(__dir__))
        InRSpec.current = InRSpec.new(record)
        status = record.alone { super }
        InRSpec.current = nil
        record.add("end")
        status
      end

      def run_specs(groups)
        InRSpec.current&.plan(groups)
        super
      end
    end

    module Configuration
      def files_to_run
        Selection::WANTED ? super.select { |file| Selection.file?(Project.path(file)) } : super
      end
    end

    module Reporter
      def start(*)
        InRSpec.current&.attached
        super
      end

      def example_started(example)
        InRSpec.current&.started(example)
        super
      end

      def example_finished(example)
        InRSpec.current&.finished(example)
        super
      end

      def notify_non_example_exception(error, context)
        InRSpec.current&.crashed(error, context)
        super
      end
    end
  end
end

RSpec::Core::Runner.prepend(MulliganCheck::InRSpec::Runner) if RSpec::Core::Runner.method_defined?(:run_specs)
