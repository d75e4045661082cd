package io.millrace.cli.demo;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.net.URLDecoder;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;

/** A line of {@code sha256sum}'s output, byte for byte. */
final class ChecksumLine {
    private ChecksumLine() {}

    static byte[] of(String hash, Path file) {
        String name = rawName(file);
        String escaped = name.replace("\\", "\\\\").replace("\n", "\\n").replace("\r", "\\r");
        String escapeMark = escaped.equals(name) ? "" : "\\";
        return (escapeMark + hash + "  " + escaped + "\n").getBytes(ISO_8859_1);
    }

    /**
     * The path with one char for each byte that the file system holds. {@code Path.toString()} loses bytes that are not
     * text in the current locale; a URI keeps them all, but is absolute, so only its last names are taken.
     */
    private static String rawName(Path file) {
        List<String> names = List.of(file.toUri().toASCIIString().split("/", -1));
        String encoded = String.join("/", names.subList(names.size() - file.getNameCount(), names.size()));
        String root = Objects.toString(file.getRoot(), "").replace('\\', '/');
        return root + URLDecoder.decode(encoded.replace("+", "%2B"), ISO_8859_1);
    }
}
