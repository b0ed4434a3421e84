package example;

final class Checks {
    private Checks() {}

    static void check(boolean holds, String failure) {
        if (!holds) {
            throw new IllegalStateException(failure);
        }
    }
}
