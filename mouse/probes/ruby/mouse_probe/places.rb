# frozen_string_literal: true

module MouseProbe
  # Tells the project's own files from Ruby's, its gems' and the probe's.
  module Places
    ROOT = File.join(Channel.job("root").first, "")
    PROBE = Channel.text(__dir__)
    INSTALLED = %r{/gems/[^/]+-\h[^/]*/|/lib(64)?/([^/]+/)?ruby/|/vendor/bundle/}.freeze
    ABSOLUTE = File.method(:absolute_path) # taken now, because tests replace it

    class << self
      def absolute(path, folder = nil)
        Channel.text(ABSOLUTE.call(path, folder))
      end

      # From the root, or nil.
      def own(path)
        full = absolute(path)
        return "." if "#{full}/" == ROOT
        return unless full.start_with?(ROOT) && !full.start_with?(PROBE)

        inside = full.delete_prefix(ROOT)
        inside unless INSTALLED.match?("/#{inside}")
      end

      # Such as a sibling project that the Gemfile names by its path.
      def neighbour?(path)
        !path.start_with?(ROOT, PROBE) && path.start_with?("/") && !INSTALLED.match?(path)
      end
    end
  end
end
