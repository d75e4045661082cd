package io.millrace.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import org.jspecify.annotations.Nullable;

record Credentials(String user, String password) {
    boolean match(@Nullable String otherUser, @Nullable String otherPassword) {
        return otherPassword != null
                && MessageDigest.isEqual(otherPassword.getBytes(UTF_8), password.getBytes(UTF_8))
                && user.equals(otherUser);
    }

    @Override
    public String toString() {
        return user;
    }
}
