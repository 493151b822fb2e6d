LIBRARIES += libssl libcrypto
