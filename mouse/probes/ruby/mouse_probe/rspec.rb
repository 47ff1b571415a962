# frozen_string_literal: true

require_relative "rspec_listener"

module MouseProbe
  # Where the listener is joined to RSpec. Runners that a project's own specs make are left alone.
  module RSpecHooks
    # Modes that would leave examples unrun, or run them in another process.
    DROPPED = %i[fail_fast only_failures drb runner bisect].freeze

    # Reports that the options would write in the project go to Mouse's folder.
    def self.redirect_reports(options)
      moved = ->(path) { File.join(Channel.job("scratch").first, "report-#{File.basename(path)}") }
      options[:formatters]&.map! { |name, path| path.is_a?(String) ? [name, moved.call(path)] : [name] }
      options[:deprecation_stream] &&= moved.call(options[:deprecation_stream])
    end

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
        Observer.owner = Observer::SESSION # it looks for .rspec and .rspec-local
        options = ::RSpec::Core::ConfigurationOptions.new(arguments)
        DROPPED.each { |name| options.options.delete(name) }
        RSpecHooks.redirect_reports(options.options)
        code = new(options).extend(Runner).run(*streams)
        RSpecListener.current.ended
        Run.current.exit_code_for(code)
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

      # RSpec asks before each group and example, and still runs the `after` hooks that are due.
      def wants_to_quit
        super || RSpecListener.current.stopping?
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
