# frozen_string_literal: true

module MouseProbe
  # Chooses minitest's tests, and tells Mouse what becomes of them.
  class MinitestListener
    class << self
      def current
        @current ||= new
      end
    end

    attr_reader :run

    def initialize
      @run = Run.start
      @homes = {} # the test file that was loading when each class was made
      @numbers = {}
      @tests = {}
      @has_begun = false
    end

    def load_test(file, &loading)
      run.load_file(file, &loading)
      classes.each { |each| @homes[each] ||= file }
    end

    def begin_tests
      @has_begun = true
      classes.group_by { |each| [@homes[each], each.name] }.each_value do |namesakes|
        namesakes.each_with_index { |each, number| @numbers[each] = number }
      end
      classes.each { |each| each.singleton_class.prepend(MinitestHooks::Choice) }
      ::Minitest::Test.prepend(MinitestHooks::Attempts) if defined?(::Minitest::Test)
      run.stop_on_interrupt
    end

    def begun?
      @has_begun
    end

    # Without minitest, loading is all that there is to do only if nothing loaded.
    def finish_unbegun
      return if begun?

      run.complete = !(run.files.value?(true) || $!)
      run.finish
    end

    def choose(owner, names)
      return names unless @numbers.key?(owner)
      return [] if run.stopping?

      wanted = names.select { |name| run.wants?(test_of(owner, name)) }
      run.ordered? ? wanted.sort_by.with_index { |name, at| [run.rank(test_of(owner, name)), at] } : wanted
    end

    def classes_in_order
      ranked = classes.map { |each| [each, each.runnable_methods.first] }.select(&:last)
      ranked.sort_by.with_index { |pair, at| [run.rank(test_of(*pair)), at] }.map(&:first)
    end

    def prerecord(owner, name)
      test = test_of(owner, name)
      Thread.current.thread_variable_set(:mouse_test, [test, [], run.stopping?])
      run.started(test)
    end

    def record(result)
      test, attempts = Thread.current.thread_variable_get(:mouse_test)
      state = result.skipped? ? :skipped : result.passed? ? :passed : :failed
      failures = state == :failed ? result.failures : attempts.grep_v(::Minitest::Skip)
      errors = failures.map { |each| each.is_a?(::Minitest::UnexpectedError) ? each.error : each }
      run.finished(test, state, errors, result.time)
    end

    private

    def classes
      defined?(::Minitest::Runnable) ? ::Minitest::Runnable.runnables : []
    end

    # A test that is inherited or mixed in belongs to the file of the class that has it.
    def test_of(owner, name)
      @tests[[owner, name]] ||= begin
        definition = owner.instance_method(name) if owner.method_defined?(name)
        path, line = definition&.source_location
        written_in = path && Places.own(path)
        is_own = run.files.key?(written_in) && definition.owner == owner
        file = (is_own ? written_in : @homes[owner]) || written_in || "(unknown)"
        number = @numbers.fetch(owner, 0)
        title = "#{file}::#{Channel.text(owner.name)}##{Channel.text(name)}"
        test_id = number.zero? ? title : "#{title} ##{number + 1}"
        Test.new(test_id, "#{title}##{number}", file, name, (line if file == written_in))
      end
    end
  end
end
