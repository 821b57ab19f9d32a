from git_zar.cli.main import run

run()
