# frozen_string_literal: true

module MouseProbe
  # Coverage: by the project's SimpleCov if its tests start that, and else by Ruby's own.
  module Measuring
    FOLDER = Channel.job("coverage").first

    # Only one tool can measure at a time, and the project's must not fail for Mouse's.
    module Yielding
      def start(*)
        Measuring.make_way
        super
      end
      ruby2_keywords :start
    end

    class << self
      def start
        require "coverage.so" # part of Ruby, and no gem
        ::Coverage.start(lines: true, branches: true, methods: true)
        ::Coverage.singleton_class.prepend(Yielding)
        @is_own = true
        pid = Channel::PID.call
        at_exit { save(pid) if Run.current && Channel::PID.call == pid }
      end

      def make_way
        ::Coverage.result if @is_own
        @is_own = false
      end

      private

      def save(pid)
        Observer.owner = nil
        files = @is_own ? by_ruby : by_simplecov
        File.binwrite("#{FOLDER}/#{pid}.json", Channel.json(files))
      rescue StandardError => e
        File.binwrite("#{FOLDER}/failed", e.message)
      end

      def by_ruby
        ::Coverage.peek_result.select { |path, _| Places.own(path) }.to_h do |path, counts|
          lines = counts[:lines].each.with_index(1).select(&:first).to_h(&:reverse)
          branches = counts[:branches].values.flat_map(&:to_a).map { |at, count| [at.join(" "), count] }
          # A method is listed once for each class that it is defined in.
          methods = counts[:methods].map { |at, count| [at.last(4).join(" "), count] }
          [Places.absolute(path), { lines: lines, branches: branches, functions: methods }]
        end
      end

      def by_simplecov
        raise "the tests start a coverage tool of their own" unless defined?(::SimpleCov)

        has_branches = ::SimpleCov.respond_to?(:branch_coverage?) && ::SimpleCov.branch_coverage?
        ::SimpleCov.result.files.to_h do |file|
          lines = (file.covered_lines + file.missed_lines).to_h { |line| [line.number, line.coverage] }
          branches = has_branches ? file.branches.each_with_index.reject { |each, _| each.skipped? } : nil
          [file.filename, { lines: lines, branches: branches&.map { |each, at| [at.to_s, each.coverage] } }]
        end
      end
    end
  end
end
