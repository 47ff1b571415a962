# frozen_string_literal: true

require_relative "rspec_listener"

module MouseProbe
  # Where the listener is joined to RSpec. Runners that a project's own specs make are left alone.
  module RSpecHooks
    # Modes that would leave examples unrun, and reports that would be written in the project.
    DROPPED = %i[fail_fast only_failures dry_run drb runner bisect formatters].freeze

    module Runner
      def configure(*)
        configuration.singleton_class.prepend(Configuration)
        world.extend(World)
        ::RSpec::Core::Reporter.prepend(Reporter)
        RSpecListener.current.configure(configuration) { super }
      end

      private

      def persist_example_statuses; end
    end

    module Start
      def run(arguments, *streams)
        return super if RSpecListener.current

        RSpecListener.current = RSpecListener.new
        ::RSpec::Core::Example.prepend(Example)
        ::RSpec::Core::ExampleGroup.singleton_class.prepend(Group) if Run.current.ordered?
        options = ::RSpec::Core::ConfigurationOptions.new(arguments)
        DROPPED.each { |name| options.options.delete(name) }
        new(options).extend(Runner).run(*streams).tap { Run.current.complete = true }
      end
    end

    module Configuration
      private

      def load_file_handling_errors(how, path)
        return RSpecListener.current.load_helper { require(path) } if how == :require

        RSpecListener.current.load_spec(path) { load(path) }
      end
    end

    module World
      def ordered_example_groups
        RSpecListener.current.choose(super)
      end
    end

    module Group
      def ordering_strategy
        RSpecListener.current
      end
    end

    module Example
      def set_exception(error)
        RSpecListener.current.raised(self, error)
        super
      end
    end

    module Reporter
      def notify_non_example_exception(error, context)
        RSpecListener.current.failed_outside_examples(error, context) if watched?
        super
      end

      def finish
        Observer.owner = nil if watched? # it reads the sources of failures
        super
      end

      private

      def watched?
        registered_listeners(:example_started).include?(RSpecListener.current)
      end
    end

    MouseProbe.once_defined("RSpec::Core::Runner") do |runner|
      runner.singleton_class.prepend(Start)
    end
  end
end
