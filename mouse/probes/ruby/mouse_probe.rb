# frozen_string_literal: true

# Named in RUBYOPT, so every Ruby process of a run loads it: Bundler, rake, the tests and theirs.
# It requires no library, since that would activate a version before Bundler has chosen one.
module MouseProbe
  @awaited = {}
  name_of = Module.instance_method(:name)
  @watch = TracePoint.new(:end) do |point|
    @awaited.delete(name_of.bind(point.self).call)&.call(point.self)
  end

  # The block gets the class or module as soon as its first definition ends.
  def self.once_defined(name, &block)
    return yield Object.const_get(name) if Object.const_defined?(name) # by an earlier `-r`

    @awaited[name] = block
    @watch.enable unless @watch.enabled?
  end
end

require_relative "mouse_probe/bundling"
require_relative "mouse_probe/channel"

if MouseProbe::Channel.open
  require_relative "mouse_probe/run"
  if MouseProbe::Channel.job("coverage").any?
    require_relative "mouse_probe/measuring"
    MouseProbe::Measuring.start # now, so that its exit hook is the last to run
  end
  require_relative "mouse_probe/#{MouseProbe::Channel.job('runner').first}"
  require_relative "mouse_probe/rake"
  require_relative "mouse_probe/simplecov"
end
