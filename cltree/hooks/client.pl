# Hands a hook's event to the app's worker. Perl starts in a tenth of the time that Python takes.
# Usage: client.pl FOLDER COMMAND... If the worker does not answer, COMMAND gets the event.
# No module is loaded, as that would double the time. server.py describes the messages.

my ($folder, @alone) = @ARGV;
# The worker is silent while it waits for the database, which may take 3 seconds.
my ($name, $largest, $silence) = ("$ENV{CLTREE_RUN}.sock", 1 << 24, 4);
my ($event, $answer) = ("", "");
$ENV{CLTREE_HOOK_PARENT} = getppid;
$SIG{PIPE} = "IGNORE";
binmode STDIN;
binmode STDOUT;
1 while length $event < $largest && sysread STDIN, $event, 1 << 16, length $event;

# By a relative name: a socket's path may have 107 bytes.
opendir my $here, ".";
my $address = pack($^O eq "linux" ? "S" : "xC", 1) . "$name\0";
eval {
    local $SIG{ALRM} = sub { unlink $name; die };    # So that the next hooks do not wait too.
    alarm $silence;
    length $event < $largest && chdir $folder && socket(WORKER, 1, 1, 0) or die;
    connect WORKER, $address or die;
    binmode WORKER;
    my $request = join "\0", map("$_=$ENV{$_}", keys %ENV), "", $event;
    substr($request, 0, syswrite(WORKER, $request) || die, "") while length $request;
    shutdown WORKER, 1;
    alarm $silence while $answer !~ /\n\z/ && sysread WORKER, $answer, 1 << 16, length $answer;
};
alarm 0;
if ($answer =~ /\A *(.*)\n\z/) {
    print $1;
    exit;
}

chdir $here;
open my $hook, "|-", @alone or exit 1;
binmode $hook;
do { print $hook $event } while sysread STDIN, $event, 1 << 20;
exit(close($hook) ? 0 : 1);
