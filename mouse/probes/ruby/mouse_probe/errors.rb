# frozen_string_literal: true

module MouseProbe
  # Turns exceptions into Mouse's ErrorInfo.
  module Errors
    MAX_TEXT = 64 * 1024
    MAX_CAUSES = 8
    MAX_FRAMES = 200
    FRAME = /\A(?<path>[^<(].*?):(?<line>\d+)(?::in [`'](?<label>.*)')?\z/.freeze
    ASSERTION = /\A(Minitest::Assertion|RSpec::(Expectations|Mocks)::)/.freeze
    MOCKS = %r{/(rspec/mocks|mocha|webmock|flexmock)/|/minitest/mock\.rb}.freeze
    RUNNERS = %r{/lib/(rspec/(core|support)|minitest|bundler|rake)[/.]|/(exe|bin)/(rspec|bundle):}.freeze
    IN_WORDS = /\A(SocketError|PG::ConnectionBad|Mysql2::Error)\z/.freeze
    SPAWNING = /(\A|[#.])(spawn|system|exec|popen|`)\z/.freeze
    LINES = File.method(:readlines) # taken now, because tests replace it

    class << self
      # `file` is the test's; `line` is for want of a frame there.
      def of(errors, file, phase: "call", line: nil)
        chain = errors.flat_map { |error| chain_of(error) }.first(MAX_CAUSES)
        frames = chain.map { |error| own_frames(error) }.find(&:any?) || []
        {
          message: headline(errors.first),
          stack_trace: clean(chain.map { |error| trace_of(error) }.join("\n\n")),
          line: frames.assoc(file)&.last || line,
          phase: phase,
          frames: frames.reverse.map { |frame| frame.join(":") },
          causes: chain.map { |error| cause_of(error) }
        }
      end

      private

      # An assertion is the test's own word, whatever was raised before it.
      def chain_of(error)
        chain = [error]
        until chain.size == MAX_CAUSES || assertion?(chain.last) || chain.last.cause.nil?
          chain << chain.last.cause
        end
        chain
      end

      def types_of(error)
        (error.class.ancestors.grep(Class) - [Object, BasicObject]).map(&:name).compact
      end

      def assertion?(error)
        types_of(error).any?(ASSERTION)
      end

      def message_of(error)
        clean(error.message).strip
      rescue StandardError
        "(its message could not be read)"
      end

      def headline(error)
        assertion?(error) ? message_of(error) : "#{types_of(error).first}: #{message_of(error)}"
      end

      def backtrace_of(error)
        lines = (error.backtrace || []).first(MAX_FRAMES).map { |line| Channel.text(line) }
        lines.reject { |line| line.start_with?(Places::PROBE) }
      end

      def trace_of(error)
        [headline(error), *backtrace_of(error).grep_v(RUNNERS)].join("\n    ")
      end

      # Innermost first. Only its message says where a syntax error is.
      def own_frames(error)
        lines = backtrace_of(error)
        lines.unshift(message_of(error)[/.*?:\d+(?=:)/].to_s) if error.is_a?(SyntaxError)
        frames = lines.map { |line| FRAME.match(line) }.compact
        frames.map { |frame| [Places.own(frame[:path]), frame[:line].to_i] }.select(&:first)
      end

      def cause_of(error)
        cause = { types: types_of(error), message: message_of(error), staged: staged?(error) }
        case error
        when LoadError then cause.merge(missing_gem(error.path))
        when NoMemoryError then cause.merge(errno: Errno::ENOMEM::Errno)
        when SystemCallError
          label = FRAME.match(Channel.text(error.backtrace&.first))&.[](:label)
          raised_in = SPAWNING.match?(label) ? "subprocess" : ""
          cause.merge(errno: error.errno, subject: cause[:message][/ - (.*)/, 1], raised_in: raised_in)
        else cause.merge(errno: errno_in_words(cause))
        end
      end

      # The resolver and database drivers pass the system's error on as text alone.
      def errno_in_words(cause)
        return unless cause[:types].any?(IN_WORDS)

        case cause[:message]
        when /connection refused|can't connect|could not connect/i then Errno::ECONNREFUSED::Errno
        when /getaddrinfo|could not translate host/i then Errno::EHOSTUNREACH::Errno
        end
      end

      # Where the gem is there and its file is not, the `require` is what is wrong.
      def missing_gem(feature)
        name = feature.to_s[%r{\A[\w-]+(?=/|\z)}]
        return {} if name.nil? || $LOAD_PATH.any? { |folder| File.exist?("#{folder}/#{name}.rb") }

        { subject: name, install: "#{Bundling::GEMFILE ? 'bundle add' : 'gem install'} #{name}" }
      end

      # An error of the system's has its caller's line too, so only the source can tell.
      def staged?(error)
        frame = FRAME.match(backtrace_of(error).first.to_s)
        return false unless frame
        return true if MOCKS.match?(frame[:path])
        return false unless Places.own(frame[:path])

        Channel.text(LINES.call(frame[:path])[frame[:line].to_i - 1]).match?(/\b(raise|fail)\b/)
      rescue SystemCallError
        true
      end

      def clean(said)
        text = Channel.text(said)
        text = "#{text[0, MAX_TEXT / 2]}\n…\n#{text[-MAX_TEXT / 2..-1]}" if text.size > MAX_TEXT
        text.gsub(/\e\[[\d;]*m/, "")
      end
    end
  end
end
