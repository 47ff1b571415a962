# For a run in the user's terminal: the examples' statuses are not written in the project.
RSpec.configure do |config|
  config.before(:suite) { config.example_status_persistence_file_path = nil }
end
