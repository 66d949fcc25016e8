"""Takes calls from where teams have them: voice platforms, OpenTelemetry and files."""
