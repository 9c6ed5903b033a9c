# Checks that each public type, alias, constant and function of some headers has a /// comment. It relies on
# clang-format's layout. A comment also serves the overloads right below it, and one that begins "These" serves its whole
# paragraph. Constructors and operators may go by their type's comment, as may its data members and enumerators.

FNR == 1 { split("", open); open[0] = 1; commented = shared = internal = 0; previous = "" }

/^namespace (detail|report) [{]|^#if defined/ { internal = 1 }
internal { if (/^}( +\/\/ namespace.*)?$|^#endif/) internal = 0; next }

/^$/ { commented = shared = 0; previous = ""; next }
/^ *\/\/\/ These / { shared = 1 }
/^ *\/\/\// { commented = 1; next }

{
  match($0, /^ */)
  indent = RLENGTH
  line = substr($0, indent + 1)
  commented = commented || line ~ /\/\/\/</
  sub(/ *\/\/.*/, "", line)
  gsub(/\[\[[a-z:]+\]\] /, "", line)
}

# open[N] says whether a line that is indented by N declares something public.
line ~ /^(public|protected|private):/ { open[indent + 1] = open[indent - 1] && line == "public:"; next }
!open[indent] || line ~ /^(#|$|template|requires|namespace|friend|[})])/ || line ~ /^(class|struct) [A-Za-z0-9_]+;/ { next }

{
  is_type = line ~ /^(class|struct|enum class) /
  open[indent + 2] = line ~ /^struct .*[{]$/
  open[indent + 4] = 0
  name = ""
  if (is_type || line ~ /^(using|concept) /) {
    name = line
    sub(/^(enum class|[a-z]+) /, "", name)
    sub(/[^A-Za-z0-9_].*/, "", name)
  } else if (match(line, /[a-z_][a-z0-9_]*[({]|[a-z_][a-z0-9_<>A-Z]* =/)) {
    before = substr(line, 1, RSTART - 1)
    is_function = substr(line, RSTART + RLENGTH - 1, 1) == "(" && before ~ /[ ]$/ && before !~ /[(]/
    if (line !~ /operator|is_flags</ && (is_function || before ~ /constexpr/)) {
      name = substr(line, RSTART, RLENGTH)
      sub(/[^a-z0-9_].*/, "", name)
    }
  }
  if (name != "") {
    ++checked
    if (!commented && !shared && name != previous) {
      print FILENAME ":" FNR ": " name " has no comment"
      failed = 1
    }
  }
  previous = name
  commented = 0
}

END { exit failed || checked == 0 }
