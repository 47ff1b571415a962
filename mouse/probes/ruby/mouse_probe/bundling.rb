# frozen_string_literal: true

module MouseProbe
  # Keeps Bundler from writing the project's Gemfile.lock.
  module Bundling
    GEMFILE = ENV["MOUSE_GEMFILE"]
    OPTION = ENV["RUBYOPT"].to_s[/-r\S*mouse_probe\S*/]

    def self.own?
      GEMFILE && File.identical?(GEMFILE, ::Bundler.default_gemfile)
    end

    module Unlocked
      def lock(*)
        super unless Bundling.own?
      end
    end

    # Bundler puts itself first in the processes that it starts, where it would lock unseen.
    module ProbeFirst
      def set_bundle_environment
        super
        return unless OPTION && Bundling.own?

        ENV.delete("BUNDLER_SETUP")
        ENV["RUBYOPT"] = [OPTION, *(ENV["RUBYOPT"].to_s.split - [OPTION])].join(" ")
      end
    end

    MouseProbe.once_defined("Bundler::Definition") { |found| found.prepend(Unlocked) }
    MouseProbe.once_defined("Bundler::SharedHelpers") do |found|
      found.singleton_class.prepend(ProbeFirst)
    end
  end
end
