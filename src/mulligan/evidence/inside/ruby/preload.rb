# frozen_string_literal: true

# Every Ruby of a check loads this through RUBYOPT. It requires no gem, not even json: that would activate a version
# before Bundler has chosen one. Each adapter is loaded when the project's own code first opens the runner's class.
if ENV["MULLIGAN_CHECK_REPORTS"]
  name_of = Module.instance_method(:name) # a class may define its own
  awaited = { "RSpec::Core::Runner" => "in_rspec", "Minitest::Runnable" => "in_minitest" }
  TracePoint.new(:end) do |point|
    adapter = awaited.delete(name_of.bind(point.self).call)
    require_relative adapter if adapter
  end.enable

  at_exit do
    error = $!
    no_runner_was_loaded = awaited.size == 2
    if error && no_runner_was_loaded
      require_relative "loading"
      MulliganCheck::Loading.before_minitest(error)
    end
  end
end
