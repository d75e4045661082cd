package io.millrace.cluster;

import java.net.InetAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.UnknownHostException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Checks the URLs of brokers. Their parameters may hold passwords, so no message shows those. */
final class Urls {
    private Urls() {}

    static URI acceptor(String url) {
        return parse("listen", url.strip(), url);
    }

    /** Only TCP is let through: Artemis's other schemes would start discovery by multicast. */
    static String connector(String url) {
        String clean = url.strip().replaceAll("\\s*,\\s*(?=\\w+://)", ",");
        int close = clean.lastIndexOf(')');
        boolean listed = clean.startsWith("(") && close > 0;
        String[] brokers = (listed ? clean.substring(1, close) : clean).split(",(?=\\w+://)", -1);
        for (int i = 0; i < brokers.length; i++) {
            brokers[i] = parse("connect", brokers[i].strip(), url).toString();
        }
        if (brokers.length == 1 && !listed) {
            return brokers[0];
        }
        return "(" + String.join(",", brokers) + ")" + (listed ? clean.substring(close + 1) : "");
    }

    static void requireSafeToListen(URI url, @Nullable Credentials credentials) {
        if (credentials == null && !isLoopback(url)) {
            throw new IllegalArgumentException("Listening on " + url.getHost()
                    + " needs credentials(user, password), or anyone who can reach it could run tasks");
        }
    }

    static boolean isLoopback(URI url) {
        try {
            return Arrays.stream(InetAddress.getAllByName(url.getHost())).allMatch(InetAddress::isLoopbackAddress);
        } catch (UnknownHostException e) {
            throw new IllegalArgumentException("Cannot listen on " + url.getHost() + ": no such host", e);
        }
    }

    static String withoutParameters(String url) {
        return url.replaceAll("(?s)[?;].*?(?=,\\w+://|$)", "")
                .replaceAll("//[^/]*@", "//")
                .replaceAll("[()]", "");
    }

    private static URI parse(String setting, String one, String whole) {
        try {
            URI uri = new URI(one.replaceFirst("(?i)^tcp:", "tcp:"));
            if ("tcp".equals(uri.getScheme())
                    && uri.getHost() != null
                    && uri.getUserInfo() == null
                    && uri.getPort() >= 0
                    && uri.getPort() <= 65_535) {
                return uri;
            }
        } catch (URISyntaxException showsParameters) {
            // Refused below.
        }
        throw new IllegalArgumentException(
                setting + " is '" + withoutParameters(whole) + "', but must be like tcp://host:port");
    }
}
