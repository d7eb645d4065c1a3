"""What every command shares: arguments and reports."""
