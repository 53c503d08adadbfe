# frozen_string_literal: true

require_relative "record"

module MulliganCheck
  # Minitest runs its tests as the process ends, so an error or an exit while they load leaves it nothing to say.
  module Loading
    TEST_FILE = %r{(\A|/)(test_(?!helper)[^/]*|[^/]*_(test|spec))\.rb\z}.freeze

    # For a process that ended before it came to `require "minitest"`, as when a helper loads the library first.
    def self.before_minitest(error)
      files = files_of(error)
      helpers = files.map { |file| File.join(file[%r{\A[^/]*}], "test_helper.rb") }
      sources = (files + helpers).map { |file| File.join(ROOT, file) }.select { |path| File.file?(path) }
      return unless files.grep(TEST_FILE).any? && sources.any? { |path| File.binread(path).match?(/minitest/i) }

      record = Record.start("minitest")
      report(record, error) if record
    end

    # Whether the error was reported. An exit that no test file had a part in is the user's own way to end.
    def self.report(record, error)
      file = files_of(error).grep(TEST_FILE).last || ""
      if error.is_a?(SystemExit) && error.success?
        return false if file.empty?

        record.add("attached")
        record.add("cut", message: "the process was told to exit while #{file} was loading")
      else
        cause = cause_of(error)
        record.failure(file.empty? ? "minitest" : file, file, Project.describe(cause), cause.backtrace, unloadable: true)
      end
      record.add("end")
      true
    end

    # Rake's loader aborts on a LoadError.
    def self.cause_of(error)
      (error.is_a?(SystemExit) && error.cause) || error
    end

    # A file with a syntax error has no frame.
    def self.files_of(error)
      cause = cause_of(error)
      unparsed = cause.is_a?(SyntaxError) ? Project.path(Project.text(cause.message)[/\A[^:\n]+\.rb(?=:\d)/]) : ""
      (Project.frames(cause.backtrace).map(&:first) << unparsed).reject(&:empty?)
    end
  end
end
