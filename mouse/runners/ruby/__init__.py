"""RSpec and minitest, each with a probe in it, under Bundler where there is a Gemfile."""
