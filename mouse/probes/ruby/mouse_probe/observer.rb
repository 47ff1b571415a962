# frozen_string_literal: true

module MouseProbe
  # Notes the files that tests load, read, look for, list and write, and the processes that they start.
  module Observer
    SESSION = ""
    NAME_OF = Module.instance_method(:name)
    IS_FILE = File.method(:file?) # taken now, because tests replace them
    GLOB = Dir.method(:glob)
    PACKAGING = %r{/(rubygems|lib/bundler)/}.freeze # they check every file that a gemspec lists
    @is_installed = false
    @usage = {}
    @patterns = {}
    @outside = {}
    @written = {}

    class << self
      # Whose use it is from now on: a test file's, SESSION's, or nobody's.
      attr_accessor :owner
      # The test file that is being loaded, if one is.
      attr_accessor :loading

      def install
        return if @is_installed

        @is_installed = true
        $LOADED_FEATURES.each { |path| loaded(path, SESSION) if path.start_with?("/") }
        TracePoint.new(:script_compiled) do |point|
          loaded(point.instruction_sequence.path, loading || current || SESSION) unless point.eval_script
        end.enable
        TracePoint.new(:class) { |point| opened(point.self, point.path) }.enable
        TracePoint.new(:raise) { |point| not_loaded(point.raised_exception) }.enable
        watch_files
        watch_lookups
        watch_processes
      end

      def observe_session
        install
        self.owner ||= SESSION
      end

      # What a process with no tests, such as rake's, has loaded or read.
      def session_files
        @usage.fetch(SESSION, {}).slice(:reads, :modules).transform_values(&:keys)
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

      def note(user, field, value)
        ((@usage[user] ||= {})[field] ||= {})[value] = true if user
      end

      private

      def current
        owner && (Thread.current.thread_variable_get(:mouse_owner) || owner)
      end

      def spawned(arguments)
        # A gemspec asks git for its list of files.
        return if caller_locations(1, 6).any? { |at| at.path&.end_with?(".gemspec") }

        note(current, :spawns, true)
        folder = arguments.grep(Hash).last&.[](:chdir) || "."
        program, *words = arguments.grep_v(Hash).flatten.flat_map { |each| Channel.text(each).scan(/[^\s"';&|<>()]+/) }
        homes = program.include?("/") ? ["."] : ENV.fetch("PATH", "").split(":")
        homes.each { |home| touched(:reads, Places.absolute("#{home}/#{program}".delete_prefix("./"), folder)) }
        words.map { |word| Places.absolute(word, folder) }.each { |path| touched(:reads, path) if IS_FILE.call(path) }
      rescue StandardError
        nil
      end

      # Loaders ask this of the sources that they go on to load, which are noted as modules.
      def looked_for(name)
        return if current.nil? || (String === name && name.end_with?(".rb") && IS_FILE.call(name))

        asker = caller_locations(1, 6).find { |at| !at.path&.start_with?(Places::PROBE) }
        touched(:reads, name) unless PACKAGING.match?(asker&.path)
      rescue StandardError
        nil
      end

      def not_loaded(error)
        return unless LoadError === error && (feature = error.path)

        file = feature.end_with?(".rb") ? feature : "#{feature}.rb"
        (file.start_with?("/", ".") ? [file] : $LOAD_PATH.map { |home| "#{home}/#{file}" }).each { |path| touched(:reads, path) }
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

      def watch_lookups
        [File.singleton_class, FileTest.singleton_class].each do |home|
          wrap(home, :exist?, :file?, :directory?, :symlink?) { |name| looked_for(name) }
          wrap(home, :executable?, :readable?, :writable?, :size, :size?, :zero?, :empty?) { |name| touched(:reads, name) }
        end
        wrap(File.singleton_class, :stat, :lstat, :mtime, :readlink) { |name| looked_for(name) }
        wrap(IO.singleton_class, :copy_stream) { |name| touched(:reads, name) }
        wrap(Dir.singleton_class, :exist?) { |name| looked_for(name) }
        wrap(Dir.singleton_class, :empty?) { |name| touched(:listed, name) }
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
          folders_matching(Channel.text(pattern)[%r{\A.*/}].to_s, base).each { |each| touched(:listed, each) }
        end
      end

      def folders_matching(pattern, base)
        return [] unless current && pattern.match?(/[*?\[\{]/) && Places.own(Places.absolute(pattern, base))

        @patterns[Places.absolute(pattern, base)] ||= GLOB.call(pattern, base: base).map { |each| Places.absolute(each, base) }
      rescue StandardError
        []
      end

      def watch_processes
        [Kernel, Kernel.singleton_class].each { |home| wrap(home, :system, :spawn, :`, :exec) { |*given| spawned(given) } }
        wrap(Process.singleton_class, :spawn, :exec) { |*given| spawned(given) }
        wrap(IO.singleton_class, :popen) { |*given| spawned(given) }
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
