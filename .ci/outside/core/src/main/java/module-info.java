module com.example {
    requires io.millrace;
}
