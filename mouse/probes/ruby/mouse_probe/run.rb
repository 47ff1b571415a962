# frozen_string_literal: true

require_relative "places"
require_relative "errors"
require_relative "observer"

module MouseProbe
  # Raised in the running test when it has hung. Unlike Interrupt, it lets the test tear down.
  class Stopped < Exception; end

  Test = Struct.new(:test_id, :key, :file, :name, :line)

  # What one process of tests is asked for, and what it tells Mouse.
  #
  # Every test file is loaded, whichever are asked for: a test may use what another file
  # required, or be broken by a class that another file reopened.
  class Run
    EXISTS = File.method(:exist?) # taken now, because tests replace it

    class << self
      attr_reader :current

      def start
        @current ||= new
      end
    end

    attr_accessor :complete, :patterns, :seed
    attr_reader :files, :failures

    def initialize
      @only, @tests, @skip_tests, @skip_files = %w[file test skip_test skip_file].map do |field|
        Channel.job(field).each_with_index.to_h
      end
      @filter = Channel.job("filter").first&.downcase
      @seed = Channel.job("seed").first&.to_i
      @files = {} # whether each has loaded
      @patterns = []
      @failures = 0
      @running = {}.compare_by_identity # each test, to its thread
      @stop_file = Channel.job("stop_file").first
      @complete = @stopping = @is_interrupted = false
      Channel.keep_from_children
      Channel.tell("began")
      Observer.install
    end

    def narrowed?
      @filter || [@only, @tests, @skip_tests, @skip_files].any?(&:any?)
    end

    def ordered?
      @tests.any?
    end

    # No further test may start.
    def stopping?
      @stopping ||= !@stop_file.nil? && EXISTS.call(@stop_file)
    end

    def takes?(file)
      (@only.empty? || @only.key?(file)) && !@skip_files.key?(file)
    end

    def wants?(test)
      return false if !takes?(test.file) || @files[test.file] == false || @skip_tests.key?(test.key)
      return false if ordered? && !rank(test)

      @filter.nil? || test.test_id.downcase.include?(@filter)
    end

    def rank(test)
      @tests[test.key] || @tests[test.file]
    end

    # The block loads the file. What it raises is that file's failure, and stops no other.
    def load_file(file)
      @files[file] = false
      return if stopping?
      return if @skip_tests.key?(file) && @skip_files.key?(file) # it has ended a process already

      Channel.tell("loading", test_id: file, file: file)
      before = Observer.owner
      Observer.owner, Observer.loading = Observer::SESSION, file
      begin
        yield
        @files[file] = true
      rescue SignalException
        raise
      rescue Exception => e
        file_failed(file, e, "collect")
      ensure
        Observer.owner, Observer.loading = before, nil
      end
      Channel.tell("loaded", file: file)
    end

    def file_failed(file, error, phase)
      return unless takes?(file)

      Channel.tell("stopped_early") if phase == "setup"
      report(Test.new(file, file, file, file), :failed, [error], phase: phase)
    end

    # An error that belongs to no test file.
    def error(error, context)
      error_info = Errors.of([error], nil)
      Channel.tell("error", message: "#{context} #{error_info[:message]}", context: error_info[:stack_trace])
    end

    def started(test)
      @files[test.file] = true
      @running[test] = Thread.current
      Observer.attribute_thread(test.file)
      Channel.tell("started", test_id: test.test_id, key: test.key)
    end

    # `state` is :passed, :failed or :skipped. A pass with `errors` got past them by a retry.
    def finished(test, state, errors, seconds)
      @running.delete(test)
      report(test, state, errors, duration_ms: seconds.to_f * 1000)
    end

    def stop_on_interrupt
      trap("INT") do
        @stopping = @is_interrupted = true
        Channel.tell("cleaning_up")
        raise Interrupt if @running.empty?

        test, thread = @running.first
        stop = Stopped.new("stopped by Mouse")
        stop.set_backtrace(thread == Thread.current ? caller : thread.backtrace)
        Channel.tell("interrupted", error_info: Errors.of([stop], test.file, line: test.line))
        (@running.values - [Thread.current]).each { |each| each.raise(stop) }
        raise stop if @running.value?(Thread.current)
      end
    end

    # A stopped run ends as a pass, so that the steps which clean up after the tests still run.
    def exit_code_for(code)
      stopping? && !@is_interrupted ? 0 : code
    end

    def finish
      Observer.owner = nil
      taken = @files.keys.select { |file| takes?(file) }
      Channel.tell("observed", Observer.findings(taken).merge(collected: taken, patterns: patterns, seed: seed))
      Channel.tell("ended", complete: complete && !stopping?)
    end

    private

    def report(test, state, errors, phase: "call", duration_ms: 0)
      outcome = test.to_h.merge(state => 1, duration_ms: duration_ms)
      if errors.any? && state != :skipped
        field = state == :failed ? :error_info : :hidden_error_info
        outcome[field] = Errors.of(errors, test.file, phase: phase, line: test.line)
      end
      if state == :failed
        @failures += 1
        Channel.tell("failed", outcome: outcome)
      end
      Channel.tell("finished", outcome: outcome)
    end
  end
end
