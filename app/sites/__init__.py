"""Sites, their sensors and stereo rigs."""
