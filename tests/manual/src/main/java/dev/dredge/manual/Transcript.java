package dev.dredge.manual;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** An example in the manual, and the output that is shown for it. */
public final class Transcript {
    private static final String ID = "\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}";

    /** The digits of a name or of an option's value are no figure. */
    private static final String FIGURE = "(?<![=\\w])\\d+(\\.\\d+)*";

    private final String input;
    private final String output;

    private Transcript(String input, String output) {
        this.input = input;
        this.output = output;
    }

    /** The page's first example that holds these words and has a block of output below it. */
    public static Transcript of(String page, String words) throws IOException {
        return found(page, "(?s)```(?:sh|java)\n([^`]*)```\n+```\n(.*?)```")
                .filter(example -> example.input.contains(words))
                .findFirst()
                .orElseThrow(() -> new AssertionError(page + " shows no output for " + words));
    }

    /** The page's commands that stand behind a prompt, each above its output. */
    public static List<Transcript> prompted(String page) throws IOException {
        return found(page, "(?sm)^\\$ ([^\n]*)\n(.*?)(?=^\\$ |^```)").collect(Collectors.toList());
    }

    private static Stream<Transcript> found(String page, String pattern) throws IOException {
        return Pattern.compile(pattern)
                .matcher(Files.readString(Path.of("../../docs", page)))
                .results()
                .map(match -> new Transcript(match.group(1), match.group(2)));
    }

    /** A command line's words, as a shell would split it. It knows single quotes only. */
    public static String[] words(String command) {
        return Pattern.compile("'[^']*'|\\S+")
                .matcher(command)
                .results()
                .map(MatchResult::group)
                .map(word -> word.replace("'", ""))
                .toArray(String[]::new);
    }

    public String input() {
        return input;
    }

    /** For a name that the test cannot keep. */
    public Transcript replace(String shown, String used) {
        return new Transcript(input.replace(shown, used), output.replace(shown, used));
    }

    /** Gives each operation's id in the command this value. */
    public Transcript withId(String id) {
        return new Transcript(input.replaceAll(ID, id), output);
    }

    /** Figures, ids and padding may differ, and {@code ...} in the manual stands for any text. */
    public boolean shows(String printed) {
        String pattern =
                Stream.of(wording(output).split("\\s*\\.{3}\\s*", -1))
                        .map(Pattern::quote)
                        .collect(Collectors.joining(".*", "(?s)", ""));
        return wording(printed).matches(pattern);
    }

    public void assertShows(String printed) {
        if (!shows(printed)) {
            throw new AssertionError(this + "But it printed:\n" + printed);
        }
    }

    private static String wording(String text) {
        return text.replaceAll(ID, "ID")
                .replaceAll(FIGURE, "0")
                .replaceAll("\\b0 [KMGT]?B\\b", "SIZE")
                .replaceAll("\\b0 (s|min|h|d)\\b( 0 (s|min|h)\\b)?", "DURATION")
                .replaceAll("#+", "#")
                .replaceAll(" +", " ")
                .strip();
    }

    @Override
    public String toString() {
        return "The manual shows:\n" + input.strip() + "\n" + output;
    }
}
