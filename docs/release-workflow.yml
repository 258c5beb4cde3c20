# Copy this to .github/workflows/ in the repository that holds your mission file.
name: Release

on:
  workflow_dispatch:
    inputs:
      version:
        description: Four digits, such as 0101
        required: true

permissions:
  contents: read

# One publication at a time, and never one cut short by the next.
concurrency:
  group: release
  cancel-in-progress: false

jobs:
  release:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
        with:
          lfs: true
          persist-credentials: false

      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"

      # For an extra, set PLATMAG_SOURCE to the likes of `platmag[hdf5] @ git+https://HOST/platmag`.
      - name: Install platmag
        env:
          SOURCE: ${{ vars.PLATMAG_SOURCE }}
        run: python -m pip install "$SOURCE"

      - name: Build, validate and publish
        env:
          ARCHIVE: ${{ vars.PLATMAG_ARCHIVE }}
          VERSION: ${{ inputs.version }}
          PLATMAG_FTP_USER: ${{ secrets.PLATMAG_FTP_USER }}
          PLATMAG_FTP_PASSWORD: ${{ secrets.PLATMAG_FTP_PASSWORD }}
        run: platmag release mission.toml "$ARCHIVE" --version "$VERSION" --out products

      - name: Keep the gate's report, whatever its verdict
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: gate-report
          path: products/*/v*/validation/
