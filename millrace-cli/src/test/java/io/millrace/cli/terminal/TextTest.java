package io.millrace.cli.terminal;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonParser;
import com.google.gson.JsonPrimitive;
import java.util.List;
import org.junit.jupiter.api.Test;

class TextTest {
    @Test
    void jsonLosesItsControlsAndKeepsItsMeaning() {
        String name = "a\\" + (char) 0x9b + "2J" + (char) 0x7f + (char) 0x202e + "\n";
        String json = Text.printableJson(new JsonPrimitive(name).toString());
        assertThat(json).matches("[ -~]+");
        assertThat(JsonParser.parseString(json).getAsString()).isEqualTo(name);
    }

    @Test
    void wideCharactersTakeTwoColumnsOfATable() {
        Table table = new Table();
        table.add(List.of("注文", "1"));
        table.add(List.of("mails", "2"));
        assertThat(table.lines()).containsExactly("注文   1", "mails  2");
    }

    @Test
    void linesBreakAtSpacesAndOtherwiseBetweenCharacters() {
        assertThat(Text.wrap("ab cd 注文注文 e", 5)).containsExactly("ab cd", "注文", "注文", "e");
    }
}
