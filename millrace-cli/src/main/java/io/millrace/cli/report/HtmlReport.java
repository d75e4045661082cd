package io.millrace.cli.report;

import static io.millrace.cli.trial.Json.RESULTS;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonObject;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A report as one web page that needs no network. The user's text reaches it only as JSON data, never as markup. */
public final class HtmlReport {
    private static final String UPLOT = "/META-INF/resources/webjars/uplot/1.6.30/";
    private static final int HEAD_BYTES = 512;
    private static final Pattern SLOT = Pattern.compile("/\\*\\{(\\w+)}\\*/");

    private HtmlReport() {}

    /** Returns the page. */
    public static String render(Report report) {
        JsonObject data = JsonReport.toJson(report);
        data.addProperty("description", report.scenario().description());
        data.addProperty("summary", report.summary());
        data.addProperty("legend", TextReport.LEGEND);
        data.add("columns", RESULTS.toJsonTree(TextReport.COLUMNS));
        data.add("rows", RESULTS.toJsonTree(TextReport.rows(report)));
        Map<String, String> parts = Map.of(
                "uplotStyle", resource(UPLOT + "dist/uPlot.min.css"),
                "uplot", "/*\n" + resource(UPLOT + "LICENSE") + "*/\n" + resource(UPLOT + "dist/uPlot.iife.min.js"),
                "data", RESULTS.toJson(data),
                "script", resource("report.js"));
        // In one pass, so that a name that looks like a slot is left alone.
        return SLOT.matcher(resource("report.html"))
                .replaceAll(slot -> Matcher.quoteReplacement(Objects.requireNonNull(parts.get(slot.group(1)))));
    }

    /** Returns true if the file begins as these pages do. */
    public static boolean isReport(Path file) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            String head = new String(in.readNBytes(HEAD_BYTES), UTF_8);
            return head.startsWith("<!DOCTYPE html>") && head.contains("<title>millrace load</title>");
        }
    }

    private static String resource(String name) {
        try (InputStream in = Objects.requireNonNull(HtmlReport.class.getResourceAsStream(name), name)) {
            return new String(in.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
