#![cfg_attr(feature = "libfuzzer", no_main)]

tickwire_fuzz::target!(values);
