# frozen_string_literal: true

module MouseProbe
  # The project's SimpleCov: its files stay out of the project, and only a full run meets its limits.
  module SimpleCovHooks
    FOLDER = Channel.job("scratch").first
    LAST_RUN = ".last_run.json" # what `maximum_coverage_drop` compares with

    module Settings
      def coverage_path(*)
        FOLDER
      end

      def run_exit_tasks!
        Observer.owner = nil
        run = Run.current
        return SimpleCovHooks.omit_limits if run.nil? || run.narrowed? || run.stopping?

        own = File.join(File.expand_path(coverage_dir, root), LAST_RUN)
        IO.copy_stream(own, File.join(FOLDER, LAST_RUN)) if File.file?(own)
        super
      end
    end

    # Nobody would read the reports, and some formatters upload them.
    module Result
      def format!; end
    end

    def self.omit_limits
      limits = %i[minimum_coverage minimum_coverage_by_file maximum_coverage_drop].select do |name|
        ::SimpleCov.instance_variable_get(:"@#{name}").then { |set| set.is_a?(Hash) ? set.any? : set }
      end
      limits.each do |name|
        Channel.tell("omitted", what: "SimpleCov's #{name}", why: "it needs every test", only_below_full: true)
      end
    end

    MouseProbe.once_defined("SimpleCov::Result") do |result|
      result.prepend(Result)
      ::SimpleCov.singleton_class.prepend(Settings)
      ::SimpleCov.singleton_class.prepend(Measuring::Yielding) if Channel.job("coverage").any?
    end
  end
end
