# frozen_string_literal: true

module MouseProbe
  # Chooses RSpec's examples, and tells Mouse what becomes of them.
  class RSpecListener
    class << self
      attr_accessor :current
    end

    attr_reader :run

    def initialize
      @run = Run.start
      @homes = {} # the spec file that was loading when each outermost group was declared
      @tests = {}.compare_by_identity
      @raised = {}.compare_by_identity
      @file = @early_error = nil
      @has_begun = @has_chosen = false
      @given_filter = {}
      run.stop_on_interrupt
      at_exit { run.finish }
    end

    def configure(config)
      Observer.owner = Observer::SESSION
      yield
      Observer.owner = nil
      config.force(fail_fast: false)
      config.force(seed: run.seed) if run.seed
      config.filter_manager.inclusions.delete(:last_run_status)
      @given_filter = config.inclusion_filter.rules.dup
      events = %i[example_group_started example_started example_finished]
      config.reporter.register_listener(self, *events)
      run.patterns = patterns_of(config)
      fail_every_file(config, @early_error, "collect") if @early_error
    end

    def load_spec(path, &loading)
      file = Places.own(path) || Places.absolute(path)
      run.load_file(file, &loading)
      ::RSpec.world.example_groups.each { |group| @homes[group] ||= file }
    end

    def load_helper
      yield unless @early_error
    rescue SignalException
      raise
    rescue Exception => e
      @early_error = e
      ::RSpec.world.wants_to_quit = true
    end

    def choose(groups)
      config = ::RSpec.configuration
      config.force(fail_fast: false)
      run.seed = config.seed_used? ? config.seed : nil
      lists = groups.flat_map(&:descendants).map(&:filtered_examples)
      examples = lists.flatten(1)
      config.force(fail_if_no_examples: false) if examples.any? || run.files.value?(false)
      note_focus(config, examples)
      lists.each { |list| list.select! { |example| run.wants?(test_of(example)) } }
      Observer.owner = Observer::SESSION
      @has_chosen = true
      run.ordered? ? order(groups) : groups
    end

    # Not sooner, or RSpec would quit without its `after(:suite)` hooks.
    def stopping?
      @has_chosen && run.stopping?
    end

    def ended
      run.complete = true
      Channel.tell("stopped_early") if ::RSpec.world.wants_to_quit && @has_begun && run.failures.positive?
    end

    # As one of RSpec's ordering strategies.
    def order(items)
      items.sort_by.with_index do |item, index|
        examples = item.is_a?(Class) ? item.descendant_filtered_examples : [item]
        [examples.map { |example| run.rank(test_of(example)) }.compact.min || 0, index]
      end
    end

    def example_group_started(notice)
      @has_begun = true
      @file = test_of(notice.group.descendant_filtered_examples.first).file
      Observer.attribute_thread(@file)
    end

    def example_started(notice)
      run.started(test_of(notice.example))
    end

    def example_finished(notice)
      example = notice.example
      result = example.execution_result
      test = test_of(example)
      test.name = example.description # a one-liner has none until it has run
      state = result.status == :pending ? :skipped : result.status
      raised = @raised.delete(example)
      errors = [*(state == :failed ? result.exception : raised)]
      errors = errors.flat_map { |each| each.respond_to?(:all_exceptions) ? each.all_exceptions : [each] }
      run.finished(test, state, errors, result.run_time)
    end

    def raised(example, error)
      @raised[example] ||= error if @tests.key?(example)
    end

    def failed_outside_examples(error, context)
      if context.include?("(:context)") && @file
        run.file_failed(@file, error, "teardown")
      elsif context.include?("before(:suite)") && !@has_begun
        fail_every_file(::RSpec.configuration, error, "setup")
      else
        run.error(error, context)
      end
    end

    private

    # While some examples have the focus, an edit to their files can bring back all the others.
    def note_focus(config, examples)
      rules = config.inclusion_filter.rules
      return if rules.empty? || (rules == @given_filter && !config.run_all_when_everything_filtered?)

      files = examples.flat_map { |example| [test_of(example).file, Places.own(example.metadata[:absolute_file_path])] }
      files.compact.uniq.each { |file| Observer.note(Observer::SESSION, :reads, file) }
    end

    def fail_every_file(config, error, phase)
      Observer.owner = nil
      files = config.files_to_run.map { |path| Places.own(path) }.compact.uniq
      run.error(error, "RSpec could not start.") if files.empty?
      files.each do |file|
        run.files[file] = false
        run.file_failed(file, error, phase)
      end
    end

    # The key is the example's position: its description can differ from run to run.
    def test_of(example)
      @tests[example] ||= begin
        facts = example.metadata
        declared_in = Places.own(facts[:rerun_file_path])
        home = @homes[example.example_group.parent_groups.last]
        file = run.files.key?(declared_in) ? declared_in : home || declared_in
        place = file == declared_in ? facts[:scoped_id] : "#{facts[:scoped_id]}@#{declared_in}"
        line = facts[:line_number] if Places.own(facts[:absolute_file_path]) == file
        test_id = "#{file}[#{place}] #{Channel.text(facts[:full_description])}".strip
        Test.new(test_id, "#{file}::#{place}", file, example.description, line)
      end
    end

    def patterns_of(config)
      folder = Places.own(config.default_path)
      folder ? ["#{folder}/{#{config.pattern.gsub(/\s*,\s*/, ',')}}".delete_prefix("./")] : []
    end
  end
end
