# frozen_string_literal: true

module MulliganCheck
  REPORTS = "MULLIGAN_CHECK_REPORTS"
  ROOT = File.join(ENV.fetch("MULLIGAN_CHECK_ROOT", Dir.pwd), "")
  STARTED_IN = Dir.pwd

  # The report of one run of one runner: a JSON event a line, each on disk at once.
  class Record
    LONGEST_MESSAGE = 8000

    # Nothing if this runner was started by another's tests: the outer one holds the variable.
    def self.start(runner)
      folder = ENV[REPORTS]
      new(folder, runner) if folder && File.directory?(folder)
    end

    def initialize(folder, runner)
      @folder = folder
      @pid = Process.pid
      now = Process.clock_gettime(Process::CLOCK_REALTIME, :nanosecond)
      @file = File.open(File.join(folder, "#{now}-#{@pid}.jsonl"), "ab") # now, as tests may replace File
      @file.sync = true
      add("start", runner: runner, needs_handshake: true)
    end

    # Keeps the runners that the tests start from reporting.
    def alone
      ENV.delete(REPORTS)
      yield
    ensure
      ENV[REPORTS] = @folder
    end

    def add(event, fields = {})
      return unless Process.pid == @pid # a test forked, and the child unwinds through the runner

      @file.write("#{json({ event: event }.merge(fields))}\n")
    end

    def result(id, outcome, file, fields = {})
      add("result", { id: id, outcome: outcome, file: file }.merge(fields))
    end

    def failure(id, file, message, backtrace, fields = {})
      frames = Project.frames(backtrace)
      path, line = frames.last
      shown = frames.map { |place, number, name| "#{place}:#{number} in #{name}" }
      where = { path: path || file, line: line || 0, frames: shown }
      result(id, "failed", file, { message: message[0, LONGEST_MESSAGE] }.merge(where, fields))
    end

    private

    def json(value)
      case value
      when Hash then "{#{value.map { |key, item| "#{json(key.to_s)}:#{json(item)}" }.join(",")}}"
      when Array then "[#{value.map { |item| json(item) }.join(",")}]"
      when String then "\"#{Project.text(value).gsub(/["\\\x00-\x1f]/) { |special| format("\\u%04x", special.ord) }}\""
      else value.to_s
      end
    end
  end

  # Tells the project's own files from installed gems.
  module Project
    MOST_FRAMES = 12
    FRAME = /\A(.+?):(\d+)(?::in [`'](.*)')?/.freeze

    def self.text(string)
      string.dup.force_encoding("UTF-8").scrub
    end

    # From the project's root; empty for a file that is not the project's own.
    def self.path(path)
      full = text(File.expand_path(path.to_s, STARTED_IN))
      root = text(ROOT)
      is_own = full.start_with?(root) && !full[root.size..-1].match?(%r{(\A|/)gems/[^/]+-\d})
      is_own && File.file?(full) ? full[root.size..-1] : ""
    end

    # Outermost first, each as a path, a line and a name.
    def self.frames(backtrace)
      places = Array(backtrace).map { |line| FRAME.match(text(line.to_s)) }.compact
      own = places.map { |place| [path(place[1]), place[2].to_i, place[3]] }.reject { |file, _| file.empty? }
      own.first(MOST_FRAMES).reverse
    end

    def self.describe(error)
      "#{error.class}: #{text(error.message.to_s).strip}"
    end

    # A second test of the same name gets " #2".
    def self.numbered(ids)
      seen = Hash.new(0)
      ids.map { |id| (seen[id] += 1) > 1 ? "#{id} ##{seen[id]}" : id }
    end
  end

  # The tests that this run is for. An id starts with its file.
  module Selection
    CANARY = ENV["MULLIGAN_CHECK_ONLY"]
    listed = ENV["MULLIGAN_CHECK_RUBY_SELECTION"] # ids and files, a line each
    WANTED = listed && Project.text(File.binread(listed)).split("\n").map { |line| [line, true] }.to_h

    def self.narrow?
      CANARY || WANTED
    end

    def self.file?(file)
      !WANTED || WANTED.each_key.any? { |wanted| wanted == file || wanted.start_with?("#{file}::") }
    end

    # Which of these ids are to run, as the keys of a hash. Mulligan takes folders and secrets out of ids, so one that
    # is wanted and not found may be any test of its file.
    def self.among(ids)
      return ids.select { |id| id.include?(CANARY) }.group_by(&:itself) if CANARY

      whole_files = (WANTED.keys - ids).group_by { |wanted| wanted.partition("::").first }
      ids.select { |id| WANTED.key?(id) || whole_files.key?(id.partition("::").first) }.group_by(&:itself)
    end
  end
end
