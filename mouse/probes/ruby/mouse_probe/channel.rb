# frozen_string_literal: true

module MouseProbe
  # The job that Mouse posted, and the JSON lines that go back.
  module Channel
    PROTOCOL = 2 # see runners/process/messages.py
    LOCK = Mutex.new
    PID = Process.method(:pid) # taken now, because tests replace it
    EXIT = Process.method(:exit!)
    LOST_THE_LINK = 86 # an exit code, which Mouse puts into words

    class << self
      # False in a process that a test started, which does not inherit the link.
      def open
        fields = File.binread(ENV.fetch("MOUSE_RUBY_JOB")).split("\0", -1).map { |each| text(each) }
        @job = fields.each_slice(2).group_by(&:first).transform_values { |all| all.map(&:last) }
        @link = IO.for_fd(job("link").first.to_i, "wb", autoclose: false)
        @link.sync = true
        @pid = PID.call
        intact?
      rescue KeyError, ArgumentError, SystemCallError
        false
      end

      # A test may have closed it, and its number may now be a file of the project's.
      def intact?
        @link.stat.socket? && @link.stat.ino == job("inode").first.to_i
      rescue IOError, SystemCallError
        false
      end

      def job(field)
        @job.fetch(field, [])
      end

      def keep_from_children
        @link.close_on_exec = true
        ENV.delete("MOUSE_RUBY_JOB")
        return if Bundling::GEMFILE # the probe must still keep their Bundler from writing its lock

        options = ENV["RUBYOPT"].to_s.split - [Bundling::OPTION]
        ENV["RUBYOPT"] = options.empty? ? nil : options.join(" ")
      end

      def tell(kind, fields = {})
        return unless PID.call == @pid

        EXIT.call(LOST_THE_LINK) unless intact?
        line = "#{json({ protocol: PROTOCOL, kind: kind }.merge(fields))}\n"
        begin
          LOCK.synchronize { @link.write(line) }
        rescue ThreadError # no lock can be taken in a signal handler
          @link.write(line)
        end
      rescue IOError, SystemCallError
        nil # Mouse has gone, and its reaper will end this
      end

      def text(value)
        value.to_s.dup.force_encoding(Encoding::UTF_8).scrub
      end

      def json(value)
        case value
        when Hash then "{#{value.map { |key, each| "#{json(key.to_s)}:#{json(each)}" }.join(',')}}"
        when Array then "[#{value.map { |each| json(each) }.join(',')}]"
        when nil then "null"
        when true, false, Integer then value.to_s
        when Float then value.finite? ? value.to_s : "0"
        else "\"#{text(value).gsub(/["\\\x00-\x1f]/) { |char| format('\\u%04x', char.ord) }}\""
        end
      end
    end
  end
end
