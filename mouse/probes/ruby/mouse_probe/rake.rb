# frozen_string_literal: true

module MouseProbe
  # Follows rake's tasks: those that start tests, and the other steps around them.
  module RakeHooks
    STARTS_TESTS = %r{/(rake/testtask|minitest/test_task|rspec/core/rake_task|rails/test_unit/\w+)\.r\w+\z}.freeze
    REWRITES = /(\A|:)(rubocop:auto_?correct\w*|standard:fix\w*|stree:write)\z/.freeze

    class << self
      attr_accessor :interrupted

      def follow(application)
        planned = planned_tasks(application)
        @waiting, @is_planned = planned || [], !planned.nil?
        steps = planned&.reject { |task| only_tests?(task) || REWRITES.match?(task.name) }
        Channel.tell("steps", names: steps&.map(&:name) || ["tasks that it finds as it goes"])
        yield
        raise @failure if @failure
      ensure
        @waiting = nil
        Channel.tell("used", Observer.session_files.merge(owner: Observer::SESSION)) unless Run.current
      end

      def execute(task)
        return yield if @waiting.nil? || @is_in_a_task || Run.current
        return omit(task) if REWRITES.match?(task.name)

        begin
          @is_in_a_task = true
          yield
        rescue StandardError, SystemExit => e
          raise if e.is_a?(SystemExit) && e.success?

          failed(task, e)
        ensure
          @is_in_a_task = false
          @waiting.delete(task)
        end
      end

      private

      def planned_tasks(application)
        named = application.top_level_tasks.map { |text| application[application.parse_task_string(text).first] }
        named.flat_map { |task| [*task.all_prerequisite_tasks, task] }.uniq.select { |task| task.actions.any? }
      rescue RuntimeError
        nil # a prerequisite may be a file that an earlier task makes
      end

      def only_tests?(task)
        task.actions.all? { |action| STARTS_TESTS.match?(action.source_location&.first) }
      end

      def omit(task)
        @waiting.delete(task)
        Channel.tell("omitted", what: "rake #{task.name}", why: "it rewrites source files")
      end

      # Rake would stop here. It goes on only if nothing but other test tasks is left.
      def failed(task, error)
        Channel.tell("step_failed", name: task.name)
        can_go_on = @is_planned && task.actions.one? && [task, *@waiting].all? { |each| only_tests?(each) }
        return @failure ||= error if can_go_on && !interrupted

        Channel.tell("stopped_early")
        raise error
      end
    end

    module Application
      def load_rakefile
        Observer.observe_session unless Run.current
        super
      end

      def top_level
        Run.current ? super : RakeHooks.follow(self) { super }
      end
    end

    module Task
      def execute(*)
        RakeHooks.execute(self) { super }
      end
    end

    MouseProbe.once_defined("Rake::Task") { |task| task.prepend(Task) unless Run.current }
    MouseProbe.once_defined("Rake::Application") do |application|
      next if Run.current

      application.prepend(Application)
      # Rake must outlive an interrupt, or its tests would be killed while they tear down.
      trap("INT") { self.interrupted = true }
    end
  end
end
