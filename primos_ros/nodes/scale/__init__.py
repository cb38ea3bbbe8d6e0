"""The node that reads a laboratory balance on a serial port."""
