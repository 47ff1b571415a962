# frozen_string_literal: true

module MouseProbe
  # Notes the files that tests load, read, list and write, and the processes that they start.
  module Observer
    SESSION = ""
    NAME_OF = Module.instance_method(:name)
    @usage = {}
    @outside = {}
    @written = {}

    class << self
      # Whose use it is from now on: a test file's, SESSION's, or nobody's.
      attr_accessor :owner
      # The test file that is being loaded, if one is.
      attr_accessor :loading

      def install
        $LOADED_FEATURES.each { |path| loaded(path, SESSION) if path.start_with?("/") }
        TracePoint.new(:script_compiled) do |point|
          loaded(point.instruction_sequence.path, loading || current || SESSION) unless point.eval_script
        end.enable
        TracePoint.new(:class) { |point| opened(point.self, point.path) }.enable
        watch_files
        watch_processes
      end

      # For tests that run in threads of their own.
      def attribute_thread(file)
        Thread.current.thread_variable_set(:mouse_owner, file)
        self.owner = file
      end

      def findings(files)
        usage = @usage.slice(SESSION, *files).transform_values do |used|
          used.to_h { |field, paths| [field, field == :spawns || paths.keys] }
        end
        gems = defined?(::Gem) ? ::Gem.path.map { |home| "#{home}/specifications" } : []
        { usage: usage, outside: @outside.keys + gems, spawning_modules: [], written: [] }
      end

      def touched(field, name)
        path = (name.is_a?(String) || name.respond_to?(:to_path)) && Places.own(name)
        return unless path
        return note(current, field, path) unless field == :wrote

        @written[path] ||= Channel.tell("wrote", path: path) || true
      rescue StandardError
        nil # bad arguments are for the real method to refuse
      end

      def spawned
        # A gemspec asks git for its list of files.
        note(current, :spawns, true) if caller_locations(1, 6).none? { |at| at.path&.end_with?(".gemspec") }
      end

      private

      def current
        owner && (Thread.current.thread_variable_get(:mouse_owner) || owner)
      end

      def note(user, field, value)
        ((@usage[user] ||= {})[field] ||= {})[value] = true if user
      end

      def loaded(path, user)
        full = Places.absolute(path)
        file = Places.own(full)
        note(user, :modules, file) if file
        @outside[full] = true if !file && Places.neighbour?(full)
      end

      # A file that reopens a class of Ruby's, or of a gem's, can reach tests that never name it.
      def opened(opened, path)
        file = !path.start_with?("(", "<") && Places.own(path)
        name = file && NAME_OF.bind(opened).call
        return unless name && !name.start_with?("#")

        home = Object.const_source_location(name)&.first
        note(SESSION, :modules, file) unless home&.start_with?("/", ".") && Places.own(home)
      rescue NameError
        note(SESSION, :modules, file)
      end

      def watch_files
        wrap(IO.singleton_class, :read, :binread, :readlines, :foreach) { |name| touched(:reads, name) }
        wrap(IO.singleton_class, :write, :binwrite) { |name| touched(:wrote, name) }
        wrap(File.singleton_class, :delete, :unlink, :rename) do |*names|
          names.each { |name| touched(:wrote, name) }
        end
        wrap(File, :initialize) { |name, mode| touched(writes?(mode) ? :wrote : :reads, name) }
        wrap(Dir.singleton_class, :entries, :children, :each_child, :foreach, :open) do |name|
          touched(:listed, name)
        end
        wrap(Dir.singleton_class, :glob, :[]) { |*given| globbed(given) }
      end

      def writes?(mode)
        mode = mode[:mode] if mode.is_a?(Hash)
        mode.is_a?(Integer) ? mode.anybits?(File::WRONLY | File::RDWR) : mode.to_s.match?(/\A([wa]|r.?\+)/)
      end

      def globbed(given)
        base = given.grep(Hash).first&.[](:base)
        given.flatten.compact.grep_v(Hash).grep_v(Integer).each do |pattern|
          folder = Channel.text(pattern)[%r{\A[^*?\[\{]*/}].to_s
          touched(:listed, base && !folder.start_with?("/") ? "#{base}/#{folder}" : folder)
        end
      end

      def watch_processes
        [Kernel, Kernel.singleton_class].each { |home| wrap(home, :system, :spawn, :`, :exec) { spawned } }
        wrap(Process.singleton_class, :spawn, :exec) { spawned }
        wrap(IO.singleton_class, :popen) { spawned }
      end

      # In place, since mocks that alias a method recurse for ever under a prepended module.
      def wrap(home, *names, &note)
        verbose, $VERBOSE = $VERBOSE, nil
        names.each do |name|
          real = home.instance_method(name)
          is_private = home.private_method_defined?(name)
          home.define_method(name) do |*arguments, &block|
            note.call(*arguments, nil)
            real.bind_call(self, *arguments, &block)
          end
          home.send(:ruby2_keywords, name)
          home.send(:private, name) if is_private
        end
      ensure
        $VERBOSE = verbose
      end
    end
  end
end
