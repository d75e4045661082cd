package io.millrace.cli.scenario;

import io.millrace.cli.terminal.CommandException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.io.StringWriter;
import java.nio.charset.CharacterCodingException;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.YamlUnicodeReader;
import org.snakeyaml.engine.v2.api.lowlevel.Compose;
import org.snakeyaml.engine.v2.api.lowlevel.Parse;
import org.snakeyaml.engine.v2.events.CollectionEndEvent;
import org.snakeyaml.engine.v2.events.CollectionStartEvent;
import org.snakeyaml.engine.v2.events.Event;
import org.snakeyaml.engine.v2.events.ScalarEvent;
import org.snakeyaml.engine.v2.exceptions.Mark;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.ReaderException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import org.snakeyaml.engine.v2.nodes.Node;

/** Parses YAML within limits, as far as a tree of text. No object is ever constructed from it. */
record YamlFile(String name) {
    static final int MAX_BYTES = 64 * 1024;
    static final int MAX_DEPTH = 8;

    private static final Pattern ESCAPE_PAST_UNICODE = Pattern.compile("\\\\U(?!000|0010)\\p{XDigit}{8}");

    Node parse(InputStream in) throws IOException {
        String text = decode(in);
        LoadSettings settings = LoadSettings.builder().build();
        try {
            // Composing recurses, so the depth is checked first, on the flat stream of events.
            check(new Parse(settings).parseString(text));
            return new Compose(settings)
                    .composeString(text)
                    .orElseThrow(() -> problem(1, "the file is empty; expected version, classes and phases"));
        } catch (MarkedYamlEngineException e) {
            String context = e.getContext() == null || e.getContext().isEmpty() ? "" : " " + e.getContext();
            throw problem(e.getProblemMark(), "not valid YAML" + context + ": " + e.getProblem());
        } catch (ReaderException e) {
            int at = text.indexOf(e.getCodePoint());
            throw problem(lineAt(text, at), "a control character is not allowed; expected text");
        } catch (IllegalArgumentException e) {
            // The parser lets this out, with no position, for an escape that names no character.
            Matcher escape = ESCAPE_PAST_UNICODE.matcher(text);
            if (!escape.find()) {
                throw CommandException.badInput(name + ": not valid YAML: " + e.getMessage());
            }
            throw problem(
                    lineAt(text, escape.start()), escape.group() + " is not a character; expected at most \\U0010FFFF");
        } catch (YamlEngineException e) {
            throw CommandException.badInput(name + ": not valid YAML: " + e.getMessage());
        }
    }

    private static int lineAt(String text, int index) {
        return 1
                + (int) text.chars()
                        .limit(Math.max(0, index))
                        .filter(c -> c == '\n')
                        .count();
    }

    private String decode(InputStream in) throws IOException {
        byte[] bytes = in.readNBytes(MAX_BYTES + 1);
        if (bytes.length > MAX_BYTES) {
            throw CommandException.badInput(name + ": too large; a scenario may have at most 64 KiB");
        }
        StringWriter text = new StringWriter();
        try (Reader reader = new YamlUnicodeReader(new ByteArrayInputStream(bytes))) {
            reader.transferTo(text);
        } catch (CharacterCodingException e) {
            throw CommandException.badInput(name + ": not UTF-8 or UTF-16 text; save it as UTF-8");
        }
        // Text copied from a web page has no-break spaces, which YAML does not take for spaces.
        return text.toString().replace('\u00a0', ' ');
    }

    private void check(Iterable<Event> events) {
        int depth = 0;
        for (Event event : events) {
            Optional<String> tag = Optional.empty();
            if (event instanceof CollectionStartEvent start) {
                tag = start.getTag();
                depth++;
            } else if (event instanceof CollectionEndEvent) {
                depth--;
            } else if (event instanceof ScalarEvent scalar) {
                tag = scalar.getTag();
            }
            if (depth > MAX_DEPTH) {
                throw problem(event.getStartMark(), "nested too deeply; at most " + MAX_DEPTH + " levels are allowed");
            }
            if (tag.isPresent()) {
                throw problem(
                        event.getStartMark(),
                        "the tag " + BadValue.quote(tag.get()) + " is not allowed; expected a plain value");
            }
        }
    }

    CommandException problem(Node at, String message) {
        return problem(at.getStartMark(), message);
    }

    private CommandException problem(Optional<Mark> at, String message) {
        return problem(at.map(Mark::getLine).orElse(0) + 1, message);
    }

    private CommandException problem(int line, String message) {
        return CommandException.badInput(name + ":" + line + ": " + message);
    }
}
