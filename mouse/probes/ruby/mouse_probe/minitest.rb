# frozen_string_literal: true

require_relative "minitest_listener"

module MouseProbe
  # Where the listener is joined to minitest, and to whatever loads its test files.
  module MinitestHooks
    # Rake's loader, and the scripts that test tasks give to `ruby -e`, require each test file.
    module Loader
      private

      def require(feature)
        by_the_script = caller_locations(1, 1)&.first&.path == $PROGRAM_NAME
        file = by_the_script && File.file?(feature) && Places.own(feature)
        file ? MinitestListener.current.load_test(file) { super } : super
      end
    end

    module Start
      def run(arguments = [])
        listener = MinitestListener.current
        return super if listener.begun?

        listener.begin_tests
        seed = listener.run.seed
        begin
          passed = super(seed ? [*arguments, "--seed", seed.to_s] : arguments)
        ensure
          listener.run.finish
        end
        listener.run.exit_code_for(passed ? 0 : 1).zero?
      end

      def init_plugins(options)
        super
        listener = MinitestListener.current
        listener.run.seed = options[:seed]
        # First, since a reporter that fails fast keeps the result from those after it.
        reporter.reporters.unshift(Class.new(::Minitest::AbstractReporter) do
          attr_accessor :io

          define_method(:prerecord) { |owner, name| listener.prerecord(owner, name) }
          define_method(:record) { |result| listener.record(result) }
        end.new)
      end

      # The second pair of names is minitest 6's.
      { __run: :run, run_all_suites: :run_suite }.each do |run_all, run_one|
        define_method(run_all) do |*arguments|
          listener = MinitestListener.current
          Observer.owner = Observer::SESSION
          next super(*arguments).tap { listener.run.complete = true } unless listener.run.ordered?

          listener.classes_in_order.each { |each| each.public_send(run_one, *arguments) }
          listener.run.complete = true
        end
      end
    end

    module Choice
      def runnable_methods
        MinitestListener.current.choose(self, super)
      end
    end

    # A plug-in that retries reports only the last attempt.
    module Attempts
      def run
        test, attempts, is_too_late = Thread.current.thread_variable_get(:mouse_test)
        return super unless test&.name == name
        return super.tap { attempts.concat(failures) } unless is_too_late

        # Raising here would skip a class's own clean-up, and parallel tests are already queued.
        self.time = 0
        ::Minitest::Result.from(self)
      end
    end

    is_rakes_loader = $PROGRAM_NAME.end_with?("/rake_test_loader.rb")
    has_loader = is_rakes_loader || $PROGRAM_NAME == "-e"
    TOPLEVEL_BINDING.receiver.extend(Loader) if has_loader
    MinitestListener.current if is_rakes_loader
    # The first of these to be made is the last to run.
    at_exit { MinitestListener.current.finish_unbegun if Run.current } unless defined?(::Minitest)
    MouseProbe.once_defined("Minitest::Runnable") do
      ::Minitest.singleton_class.prepend(Start)
      Observer.observe_session unless has_loader
    end
  end
end
